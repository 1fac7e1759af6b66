#include "compiler/schemas.h"

#include <fmt/core.h>

#include "base/text.h"
#include "compiler/advice/pitfalls.h"

namespace otium::compiler {
namespace {

constexpr std::size_t max_named_schemas = 1000;

// A few lines can name a large schema many times, and each step keeps its own copy.
constexpr std::size_t max_inlined_bytes = std::size_t{16} << 20;

std::string reference_to(std::string_view name) {
  std::string reference = "#/schemas/";
  for (const char byte : name) {
    reference += byte == '~' ? "~0" : byte == '/' ? "~1" : byte == '%' ? "%25" : std::string(1, byte);
  }
  return reference;
}

}  // namespace

void Schemas::declare(const yaml::Node& named) {
  warn_of_keywords_beside_ref(reporter_, named);
  if (named.entries.size() > max_named_schemas) {
    reporter_.error(named.entries[max_named_schemas].key, "too_large",
                    fmt::format("a workflow names at most {} schemas", max_named_schemas));
    mark_unreadable();
    return;
  }
  if (named.entries.empty()) return;
  named_node_ = &named;
  named_ = named.to_json();
  Json::Array references;
  for (const yaml::Entry& entry : named.entries) {
    references.push_back(Json::object({{"$ref", reference_to(entry.key.text)}}));
  }
  const auto all = schema::Schema::compile(Json::object({{"anyOf", std::move(references)}}), named_);
  if (!all) report(all.error(), nullptr);
}

const CompiledSchema* Schemas::compile(const yaml::Node& node) {
  warn_of_keywords_beside_ref(reporter_, node);
  if (is_unreadable_ || reporter_.is_full() || inlined_bytes_ > max_inlined_bytes) return nullptr;
  if (node.is_scalar() && named_.find(node.text)) {
    reporter_.error(node, "bad_schema",
                    fmt::format(R"(a schema is named by reference; write {{ $ref: "{}" }})",
                                excerpt(reference_to(node.text))));
    return nullptr;
  }
  const Json source = node.to_json();
  std::string source_text = source.dump();
  auto found = by_source_.find(source_text);
  if (found == by_source_.end()) {
    const auto compiled = schema::Schema::compile(source, named_);
    if (!compiled) {
      report(compiled.error(), &node);
      return nullptr;
    }
    Json inlined = compiled->inlined();
    std::string text = inlined.dump();
    found =
        by_source_
            .emplace(std::move(source_text), CompiledSchema{*compiled, std::move(inlined), std::move(text)})
            .first;
  }
  inlined_bytes_ += found->second.text.size();
  if (inlined_bytes_ <= max_inlined_bytes) return &found->second;
  reporter_.error(node, "too_large",
                  fmt::format("with their references filled in, the steps' schemas pass {}; use smaller ones",
                              format_bytes(max_inlined_bytes)));
  return nullptr;
}

void Schemas::report(const schema::Problems& problems, const yaml::Node* compiled) {
  for (const schema::Problem& problem : problems) {
    const yaml::Node* holder =
        problem.schema_name.empty() ? compiled : named_node_->find(problem.schema_name);
    reporter_.error((holder ? *holder : *named_node_).nearest(problem.pointer), "bad_schema",
                    problem.message);
  }
}

}  // namespace otium::compiler
