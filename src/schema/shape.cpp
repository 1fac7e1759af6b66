#include <algorithm>

#include "schema/assertions.h"
#include "schema/rule.h"
#include "schema/schema.h"

namespace otium::schema {

// A schema in disjunctive normal form: a value fits it if it fits every rule of at least one case. allOf,
// anyOf, oneOf and $ref are already expanded, so only each rule's own types, values, members and items
// matter.
struct Shape::Term {
  std::vector<Rules> cases;
};

namespace {

using Cases = std::vector<Rules>;

// Expands a schema into its cases, and gives up on a schema for which that takes too long.
class Expansion {
 public:
  Cases all_of(const Rules& rules) {
    Cases cases(1);
    for (const Rule* rule : rules) cases = product(cases, of(rule));
    return cases;
  }

  void add_cases(Cases& cases, const Cases& more) {
    for (const Rules& one : more) {
      if (spend(one.size())) cases.push_back(one);
    }
  }

  std::shared_ptr<const Shape::Term> finish(Cases cases) const {
    if (effort_ > most_effort || cases.empty()) return nullptr;
    return std::make_shared<const Shape::Term>(Shape::Term{std::move(cases)});
  }

 private:
  static constexpr std::size_t most_effort = 20'000;

  Cases of(const Rule* rule) {
    if (!rule) return Cases(1);
    if (rule->types.bits == 0 || !spend(1)) return {};
    Cases cases = product({Rules{rule}}, of(rule->reference));
    for (const Check& check : rule->checks) {
      if (const auto* every = std::get_if<Every>(&check)) cases = product(cases, all_of(every->rules));
      if (const auto* choice = std::get_if<Choice>(&check)) cases = product(cases, any_of(choice->rules));
      if (const auto* branches = std::get_if<Conditional>(&check)) {
        cases = product(cases, any_of({branches->then, branches->otherwise}));
      }
    }
    return cases;
  }

  Cases any_of(const Rules& rules) {
    Cases cases;
    for (const Rule* rule : rules) add_cases(cases, of(rule));
    return cases;
  }

  Cases product(const Cases& left, const Cases& right) {
    Cases cases;
    for (const Rules& one : left) {
      for (const Rules& other : right) {
        if (!spend(one.size() + other.size())) return {};
        Rules& both = cases.emplace_back(one);
        both.insert(both.end(), other.begin(), other.end());
      }
    }
    return cases;
  }

  bool spend(std::size_t effort) { return (effort_ += effort + 1) <= most_effort; }

  std::size_t effort_ = 0;
};

std::optional<std::vector<const Json*>> values_of_case(const Rules& rules) {
  std::optional<std::vector<const Json*>> values;
  Types types;
  for (const Rule* rule : rules) {
    types.bits &= rule->types.bits;
    const auto* listed = rule->find<Values>();
    if (listed && !values) values = listed->listed;
    if (listed) std::erase_if(*values, [&](const Json* value) { return !passes(*listed, *value); });
  }
  static const Json null;
  if (!values && types.bits == Types::bit(Json::Type::null)) values = {&null};
  if (values) std::erase_if(*values, [&](const Json* value) { return !types.admits(*value); });
  return values;
}

unsigned types_of_case(const Rules& rules) {
  unsigned bits = Types::all;
  for (const Rule* rule : rules) {
    bits &= rule->types.bits;
    if (const auto* listed = rule->find<Values>()) bits &= listed->type_bits;
  }
  return bits;
}

Types types_of_term(const Shape::Term* term) {
  if (!term) return {};
  Types types{0};
  for (const Rules& rules : term->cases) types.bits |= types_of_case(rules);
  return types;
}

// The checks of one kind in each case that may have the given type.
template <class T>
std::vector<std::vector<const T*>> checks_by_case(const Shape::Term* term, Json::Type type) {
  if (!term) return {{}};
  std::vector<std::vector<const T*>> cases;
  for (const Rules& rules : term->cases) {
    if ((types_of_case(rules) & Types::bit(type)) == 0) continue;
    auto& checks = cases.emplace_back();
    for (const Rule* rule : rules) {
      if (const T* check = rule->find<T>()) checks.push_back(check);
    }
  }
  return cases;
}

Rules rules_for_member(const Members& members, std::string_view name) {
  Rules rules;
  if (const auto listed = members.by_name.find(name); listed != members.by_name.end()) {
    rules.push_back(listed->second);
  }
  for (const auto& [pattern, rule] : members.by_pattern) {
    if (pattern->occurs_in(name)) rules.push_back(rule);
  }
  if (rules.empty() && members.others) rules.push_back(members.others);
  return rules;
}

// Whether the schema explicitly allows names besides those under `properties`.
bool describes_other_names(const Members* members) {
  return !members->by_pattern.empty() || (members->others && !members->others->source->members().empty());
}

bool allows_any_name(const std::vector<const Members*>& checks) {
  return std::ranges::all_of(checks, [](const Members* one) { return one->names.empty(); }) ||
         std::ranges::any_of(checks, describes_other_names);
}

}  // namespace

Shape Schema::shape() const {
  Expansion expansion;
  return {graph_, expansion.finish(expansion.all_of({&graph_->rules.front()}))};
}

Shape::Shape(std::shared_ptr<const Graph> graph, std::shared_ptr<const Term> term)
    : graph_(std::move(graph)), term_(std::move(term)) {}

bool Shape::may_be(Json::Type type) const {
  return (types_of_term(term_.get()).bits &
          (type == Json::Type::number ? Types::integer : Types::bit(type))) != 0;
}

bool Shape::is_any() const { return types_of_term(term_.get()).bits == Types::all; }
std::string Shape::describe() const { return types_of_term(term_.get()).describe(); }

std::optional<std::vector<std::string>> Shape::properties() const {
  std::vector<std::string> names;
  std::unordered_set<std::string_view> added;
  for (const auto& checks : checks_by_case<Members>(term_.get(), Json::Type::object)) {
    if (allows_any_name(checks)) return std::nullopt;
    for (const Members* members : checks) {
      for (const std::string_view name : members->names) {
        if (added.insert(name).second) names.emplace_back(name);
      }
    }
  }
  if (names.empty()) return std::nullopt;
  return names;
}

bool Shape::may_have(std::string_view name) const {
  const auto lists_it = [&](const Members* members) { return members->by_name.contains(name); };
  const auto cases = checks_by_case<Members>(term_.get(), Json::Type::object);
  return cases.empty() || std::ranges::any_of(cases, [&](const auto& checks) {
           return allows_any_name(checks) || std::ranges::any_of(checks, lists_it);
         });
}

Shape Shape::property(std::string_view name) const {
  Expansion expansion;
  Cases cases;
  for (const auto& checks : checks_by_case<Members>(term_.get(), Json::Type::object)) {
    Rules rules;
    for (const Members* members : checks)
      std::ranges::copy(rules_for_member(*members, name), back_inserter(rules));
    // A branch that lists other names is taken not to have this one.
    if (!rules.empty() || checks.empty()) expansion.add_cases(cases, expansion.all_of(rules));
  }
  return {graph_, expansion.finish(std::move(cases))};
}

Shape Shape::element(std::size_t index) const {
  Expansion expansion;
  Cases cases;
  for (const auto& checks : checks_by_case<Items>(term_.get(), Json::Type::array)) {
    Rules rules;
    for (const Items* items : checks)
      rules.push_back(index < items->prefix.size() ? items->prefix[index] : items->rest);
    expansion.add_cases(cases, expansion.all_of(rules));
  }
  return {graph_, expansion.finish(std::move(cases))};
}

Shape Shape::element() const {
  for (const auto& checks : checks_by_case<Items>(term_.get(), Json::Type::array)) {
    // The elements of a tuple have no one shape.
    if (std::ranges::any_of(checks, [](const Items* items) { return !items->prefix.empty(); })) return {};
  }
  return element(0);
}

bool Shape::may_equal(const Json& value) const {
  const auto allows = [&](const Rule* rule) {
    const auto* listed = rule->find<Values>();
    return rule->types.admits(value) && (!listed || passes(*listed, value));
  };
  return !term_ || std::ranges::any_of(
                       term_->cases, [&](const Rules& rules) { return std::ranges::all_of(rules, allows); });
}

std::optional<Json::Array> Shape::values() const {
  if (!term_) return std::nullopt;
  Json::Array values;
  ValueSet added;
  for (const Rules& rules : term_->cases) {
    const auto listed = values_of_case(rules);
    if (!listed) return std::nullopt;
    for (const Json* value : *listed) {
      if (added.insert(value).second) values.push_back(*value);
    }
  }
  return values;
}

}  // namespace otium::schema
