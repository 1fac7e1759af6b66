#include "schema/checks.h"

#include "base/text.h"
#include "schema/keywords.h"

namespace otium::schema {
namespace {

std::size_t count_from(const Json& count) {
  return static_cast<std::size_t>(count.integer().value_or(INT64_MAX));
}

Required required_from(const Json& names) {
  Required required;
  for (const Json& name : names.elements()) {
    if (required.set.insert(name.text()).second) required.names.push_back(name.text());
  }
  return required;
}

class CheckBuilder {
 public:
  CheckBuilder(Graph& graph, Rule& rule) : graph_(graph), schema_(*rule.source), checks_(rule.checks) {}

  void add_all() {
    add_values();
    add_numbers();
    add_sizes();
    if (const Json* pattern = schema_.find("pattern")) {
      checks_.emplace_back(Matches{pattern->text(), &graph_.patterns.at(pattern->text())});
    }
    add_items();
    add_members();
    add_dependents();
    add_combinations();
    if (const Rule* rule = rule_at("unevaluatedItems"))
      checks_.emplace_back(Unevaluated{Json::Type::array, rule});
    if (const Rule* rule = rule_at("unevaluatedProperties")) {
      checks_.emplace_back(Unevaluated{Json::Type::object, rule});
    }
  }

 private:
  const Rule* rule_of(const Json& schema) const { return graph_.by_source.at(&schema); }

  const Rule* rule_at(std::string_view keyword) const {
    const Json* schema = schema_.find(keyword);
    return schema ? rule_of(*schema) : nullptr;
  }

  Rules rules_at(std::string_view keyword) const {
    Rules rules;
    for (const Json& schema : schema_[keyword].elements()) rules.push_back(rule_of(schema));
    return rules;
  }

  void add_values() {
    if (const Json* constant = schema_.find("const")) {
      std::get<Values>(checks_.emplace_back(Values{.keyword = "const"})).add(*constant);
    }
    if (const Json* listed = schema_.find("enum")) {
      Values values{.keyword = "enum"};
      for (const Json& value : listed->elements()) values.add(value);
      checks_.emplace_back(std::move(values));
    }
  }

  void add_numbers() {
    for (const char* keyword : {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}) {
      if (auto limit = Decimal::parse(schema_[keyword].digits())) {
        checks_.emplace_back(Bound{keyword, &schema_[keyword], *std::move(limit)});
      }
    }
    if (const auto divisor = Decimal::parse(schema_["multipleOf"].digits())) {
      const auto digits = static_cast<std::uint64_t>(parse_integer(divisor->digits).value_or(1));
      checks_.emplace_back(MultipleOf{&schema_["multipleOf"], digits, divisor->exponent});
    }
  }

  void add_sizes() {
    using Type = Json::Type;
    for (Size size : {Size{"minLength", Type::string}, Size{"maxLength", Type::string},
                      Size{"minItems", Type::array}, Size{"maxItems", Type::array},
                      Size{"minProperties", Type::object}, Size{"maxProperties", Type::object}}) {
      if (const Json* limit = schema_.find(size.keyword)) {
        size.limit = count_from(*limit);
        checks_.emplace_back(size);
      }
    }
  }

  void add_items() {
    Items items = schema_["items"].is_array() ? Items{rules_at("items"), rule_at("additionalItems")}
                                              : Items{rules_at("prefixItems"), rule_at("items")};
    if (!items.prefix.empty() || items.rest) checks_.emplace_back(std::move(items));
    if (const Rule* rule = rule_at("contains")) {
      Contains contains{rule};
      if (const Json* min = schema_.find("minContains")) contains.min = count_from(*min);
      if (const Json* max = schema_.find("maxContains")) contains.max = count_from(*max);
      checks_.emplace_back(contains);
    }
    if (schema_["uniqueItems"].is_true()) checks_.emplace_back(Unique{});
  }

  void add_members() {
    if (const Json* names = schema_.find("required")) checks_.emplace_back(required_from(*names));
    Members members{.others = rule_at("additionalProperties")};
    for (const auto& [name, schema] : schema_["properties"].members()) {
      members.names.emplace_back(name);
      members.by_name.emplace(name, rule_of(schema));
    }
    for (const auto& [pattern, schema] : schema_["patternProperties"].members()) {
      members.by_pattern.emplace_back(&graph_.patterns.at(pattern), rule_of(schema));
    }
    if (!members.names.empty() || !members.by_pattern.empty() || members.others) {
      checks_.emplace_back(std::move(members));
    }
    if (const Rule* rule = rule_at("propertyNames")) checks_.emplace_back(Names{rule});
  }

  void add_dependents() {
    for (const char* keyword : {"dependentRequired", "dependentSchemas", "dependencies"}) {
      Dependents dependents;
      for (const auto& [name, demand] : schema_[keyword].members()) {
        dependents.by_name[name] = demand.is_array()
                                       ? &graph_.rules.emplace_back(Rule{.checks = {required_from(demand)}})
                                       : rule_of(demand);
      }
      if (!dependents.by_name.empty()) checks_.emplace_back(std::move(dependents));
    }
  }

  void add_combinations() {
    if (schema_.find("allOf")) checks_.emplace_back(Every{rules_at("allOf")});
    if (schema_.find("anyOf")) checks_.emplace_back(Choice{rules_at("anyOf"), false});
    if (schema_.find("oneOf")) checks_.emplace_back(Choice{rules_at("oneOf"), true});
    if (const Rule* rule = rule_at("not")) checks_.emplace_back(Negation{rule});
    if (const Rule* test = rule_at("if"))
      checks_.emplace_back(Conditional{test, rule_at("then"), rule_at("else")});
  }

  Graph& graph_;
  const Json& schema_;
  std::vector<Check>& checks_;
};

}  // namespace

void add_checks(Graph& graph, Rule& rule) {
  if (rule.source->is_bool()) {
    rule.types.bits = rule.source->is_true() ? Types::all : 0;
    return;
  }
  rule.types.bits = parse_types((*rule.source)["type"]).value_or(Types::all);
  CheckBuilder(graph, rule).add_all();
}

}  // namespace otium::schema
