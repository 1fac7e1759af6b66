#include "compiler/compiler.h"

#include <algorithm>
#include <tuple>

#include "base/yaml.h"
#include "compiler/digest.h"
#include "compiler/passes.h"

namespace otium::compiler {
namespace {

Compilation compile_tree(std::string_view source, const yaml::Node& root, const plan::Catalog* catalog,
                         Strictness strictness) {
  Reporter reporter(source, root, strictness);
  if (!root.is_mapping()) {
    refuse_value(reporter, root, "the document", "a mapping with 'name' and 'nodes'");
    return {.findings = reporter.findings()};
  }
  if (const yaml::Entry* cases = root.find_entry("cases"); cases && !root.find("nodes")) {
    reporter.error(cases->key, "bad_value", "this is a test file; run it with `otiumctl workflow test`");
    return {.findings = reporter.findings()};
  }
  PartialPlan partial{reporter, catalog};
  const Mapping workflow(reporter, root, root, "a workflow", keys::workflow);
  read_declarations(partial, workflow);
  outline_steps(partial, workflow);
  for (PartialStep& step : partial.steps) read_logic(partial, step);
  read_result(partial, workflow);
  add_helpers(partial);
  const std::vector<std::size_t> order = order_steps(partial);

  Compilation compilation{.name = partial.plan.name, .findings = reporter.findings()};
  if (has_errors(compilation.findings)) return compilation;
  partial.plan.digest = document_digest(root);
  compilation.plan = std::make_shared<const plan::Plan>(assemble(partial, order));
  return compilation;
}

Compilation compile_document(std::string_view document, const plan::Catalog* catalog, Strictness strictness) {
  const yaml::Document parsed = yaml::parse(document);
  Compilation compilation =
      parsed.root ? compile_tree(document, *parsed.root, catalog, strictness) : Compilation{};
  // A YAML problem that leaves a tree, such as a repeated key, does not stand in the way of a plan.
  if (strictness == Strictness::published && parsed.root) return compilation;
  for (const auto& [code, message, position] : parsed.problems) {
    compilation.plan = nullptr;
    compilation.findings.push_back(
        {.code = code, .message = message, .line = position.line, .column = position.column});
  }
  std::ranges::stable_sort(compilation.findings, {},
                           [](const Finding& one) { return std::tie(one.line, one.column); });
  return compilation;
}

}  // namespace

Compilation compile(std::string_view document, const plan::Catalog* catalog) {
  return compile_document(document, catalog, Strictness::new_document);
}

Compilation load_published(std::string_view document) {
  return compile_document(document, nullptr, Strictness::published);
}

}  // namespace otium::compiler
