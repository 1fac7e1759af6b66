#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/pointer.h"
#include "base/text.h"
#include "schema/checks.h"
#include "schema/keywords.h"
#include "schema/loops.h"
#include "schema/schema.h"
#include "schema/uri.h"

namespace otium::schema {
namespace {

constexpr std::size_t most_schema_problems = 100;
constexpr std::size_t most_pattern_instructions = 2'000'000;
constexpr std::size_t longest_id = 2000;

// Where a part of a schema stands. The pointer is spelt out only for a problem.
struct Location {
  std::string_view document;  // the name of a named schema
  std::string_view base;      // the URI that references are resolved against
  const Location* parent = nullptr;
  std::string token;

  std::string pointer() const { return parent ? pointer_below(parent->pointer(), token) : ""; }
};

// Walks every document that is reached, makes a rule of each subschema, then ties the references.
class GraphBuilder {
 public:
  explicit GraphBuilder(const Json& named) : named_(named) {}

  std::expected<std::shared_ptr<const Graph>, Problems> build(const Json& schema) && {
    add_document("", schema);
    // Following a reference can add a document, and so more rules.
    for (std::size_t next = 0; next < graph_->rules.size();) follow_reference(graph_->rules[next++]);
    if (!problems_.empty()) return std::unexpected(std::move(problems_));

    // Adding checks appends rules too, which need none.
    const std::size_t written = graph_->rules.size();
    for (std::size_t index = 0; index < written; ++index) add_checks(*graph_, graph_->rules[index]);
    if (const auto loop = find_loop(*graph_)) {
      report(*locations_.at(loop->rule->source), std::string(loop->message));
      return std::unexpected(std::move(problems_));
    }
    return std::move(graph_);
  }

 private:
  // {document, resource, anchor}; without an anchor, the resource itself.
  using Address = std::tuple<std::string_view, std::string, std::string>;

  const Json* add_document(std::string_view name, const Json& schema) {
    if (const auto known = addresses_.find({name, "", ""}); known != addresses_.end()) return known->second;
    const Json& document = graph_->documents.emplace_back(schema);
    addresses_[{name, "", ""}] = &document;
    add_rule(document, location_store_.emplace_back(Location{.document = name}));
    return &document;
  }

  Location& below(const Location& location, std::string_view token) {
    return location_store_.emplace_back(
        Location{location.document, location.base, &location, std::string(token)});
  }

  void add_rule(const Json& schema, Location& location) {
    graph_->by_source[&schema] = &graph_->rules.emplace_back(Rule{.source = &schema});
    locations_[&schema] = &location;
    if (!schema.is_object() && !schema.is_bool()) {
      const bool names_a_type = parse_types(schema).has_value();
      report(location, fmt::format("a schema is an object, such as `{{ type: {} }}`",
                                   names_a_type && schema.is_string() ? schema.text() : "string"));
    }
    add_addresses(schema, location);
    for (const auto& [keyword, value] : schema.members()) {
      if (problems_.size() >= most_schema_problems) return;
      if (auto mistake = check_keyword(keyword, value)) {
        report(below(location, keyword), *std::move(mistake));
      } else {
        add_keyword(keyword, value, location);
      }
    }
    if (schema["items"].is_array() && schema.find("prefixItems")) {
      report(below(location, "items"),
             "beside `prefixItems`, `items` is one schema for the remaining elements");
    }
  }

  void add_addresses(const Json& schema, Location& location) {
    if (schema["$id"].is_string()) {
      Uri id = resolve_uri(location.base, schema["$id"].text());
      if (id.resource.size() > longest_id) return report(below(location, "$id"), "this `$id` is too long");
      const auto added =
          addresses_.emplace(Address{location.document, id.resource, id.fragment}, &schema).first;
      location.base = std::get<1>(added->first);
    }
    for (const char* keyword : {"$anchor", "$dynamicAnchor"}) {
      const Json& anchor = schema[keyword];
      if (anchor.is_string())
        addresses_.emplace(Address{location.document, location.base, anchor.text()}, &schema);
    }
  }

  void add_keyword(std::string_view keyword, const Json& value, const Location& owner) {
    const ValueForm form = find_keyword(keyword).value_or(ValueForm::anything);
    if (keyword == "pattern") add_pattern(value.text(), below(owner, keyword));
    if (keyword == "multipleOf") check_divisor(value, below(owner, keyword));
    if (!holds_schemas(form)) return;

    Location& location = below(owner, keyword);
    if (form == ValueForm::schema || (form == ValueForm::schema_or_list && !value.is_array())) {
      return add_rule(value, location);
    }
    for (std::size_t index = 0; index < value.elements().size(); ++index) {
      add_rule(value.at(index), below(location, std::to_string(index)));
    }
    for (const auto& [name, schema] : value.members()) {
      if (keyword == "patternProperties") add_pattern(name, below(location, name));
      if (form == ValueForm::schema_map || !schema.is_array()) add_rule(schema, below(location, name));
    }
  }

  void add_pattern(std::string_view source, const Location& location) {
    if (graph_->patterns.contains(source) || instructions_ > most_pattern_instructions) return;
    auto pattern = Pattern::compile(source);
    // One that failed may have been compiled up to RE2's limit first.
    instructions_ += pattern ? pattern->instructions() : most_pattern_instructions / 10;
    if (!pattern) return report(location, "this pattern cannot be used: " + pattern.error());
    if (instructions_ > most_pattern_instructions)
      report(location, "the schema's patterns are too large in all");
    graph_->patterns.emplace(source, *std::move(pattern));
  }

  void check_divisor(const Json& value, const Location& location) {
    const Decimal divisor = Decimal::parse(value.digits()).value_or(Decimal{});
    if (divisor.negative || divisor.digits.empty() || divisor.digits.size() > max_divisor_digits) {
      report(location,
             fmt::format("`multipleOf` must be above 0, with at most {} digits", max_divisor_digits));
    }
  }

  void follow_reference(Rule& rule) {
    const Json& reference = (*rule.source)["$ref"];
    if (!reference.is_string() || problems_.size() >= most_schema_problems) return;
    const Location& location = *locations_.at(rule.source);
    const auto target = find_target(location, reference.text());
    const auto found = target ? graph_->by_source.find(*target) : graph_->by_source.end();
    if (found == graph_->by_source.end()) {
      return report(below(location, "$ref"), fmt::format("`{}` names no schema{}", excerpt(reference.text()),
                                                         target ? "" : target.error()));
    }
    rule.reference = found->second;
    found->second->is_referenced = true;
    const Location& there = *locations_.at(*target);
    graph_->names.try_emplace(found->second, there.parent ? there.token : there.document);
  }

  // The error is advice, to follow "names no schema".
  std::expected<const Json*, std::string> find_target(const Location& location, std::string_view reference) {
    const Uri uri = resolve_uri(location.base, reference);
    const bool is_pointer = uri.fragment.starts_with('/');
    const auto start = addresses_.find({location.document, uri.resource, is_pointer ? "" : uri.fragment});
    if (start == addresses_.end()) {
      return std::unexpected<std::string>(
          "; nothing is fetched, so refer to `#/schemas/NAME` or `#/$defs/NAME`");
    }
    const Json* target = start->second;
    for (const std::string& token : split_pointer(is_pointer ? uri.fragment : "")) {
      if (target == start->second && token == "schemas") {
        target = &named_;
        continue;
      }
      const Json::Member* member = find_member(*target, token);
      const std::int64_t index = parse_integer(token).value_or(-1);
      if (member) {
        target = target == &named_ ? add_document(member->first, member->second) : &member->second;
      } else if (index >= 0 && index < std::ssize(target->elements())) {
        target = &target->at(static_cast<std::size_t>(index));
      } else {
        return std::unexpected(suggest_member(*target, token));
      }
    }
    return target;
  }

  // Many references into one large `$defs` would otherwise take quadratic time.
  const Json::Member* find_member(const Json& object, std::string_view name) {
    auto& index = member_indexes_[&object];
    if (index.empty()) {
      for (const Json::Member& member : object.members()) index.emplace(member.first, &member);
    }
    const auto found = index.find(name);
    return found == index.end() ? nullptr : found->second;
  }

  static std::string suggest_member(const Json& object, std::string_view name) {
    std::vector<std::string> names;
    for (const Json::Member& member : object.members()) names.push_back(member.first);
    const auto meant = near_miss(name, names);
    return meant ? fmt::format("; did you mean `{}`?", *meant) : "";
  }

  void report(const Location& location, std::string message) {
    if (problems_.size() >= most_schema_problems) return;
    problems_.push_back({std::string(location.document), location.pointer(), std::move(message)});
  }

  const Json& named_;
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  std::deque<Location> location_store_;
  std::unordered_map<const Json*, const Location*> locations_;
  std::unordered_map<const Json*, std::unordered_map<std::string_view, const Json::Member*>> member_indexes_;
  std::map<Address, const Json*> addresses_;
  std::size_t instructions_ = 0;
  Problems problems_;
};

}  // namespace

std::expected<Schema, Problems> Schema::compile(const Json& schema, const Json& named) {
  auto graph = GraphBuilder(named).build(schema);
  if (!graph) return std::unexpected(std::move(graph.error()));
  return Schema(*std::move(graph));
}

}  // namespace otium::schema
