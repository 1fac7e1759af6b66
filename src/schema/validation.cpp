#include "schema/validation.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/pointer.h"
#include "base/text.h"
#include "schema/assertions.h"

namespace otium::schema {
namespace {

constexpr int deepest_validation = 800;
constexpr std::size_t steps_worth_remembering = 64;

std::size_t count_parts(const Json& value) { return value.elements().size() + value.members().size(); }

void add_seen(std::vector<bool>& all, const std::vector<bool>& some) {
  for (std::size_t index = 0; index < some.size(); ++index) all[index] = all[index] || some[index];
}

// The rule's types, with those of what it refers to.
Types types_through_references(const Rule* rule) {
  Types types;
  for (; rule; rule = rule->reference) types.bits &= rule->types.bits;
  return types;
}

// The member that tells the branches of a tagged union apart, if it rules this branch out.
const Values* find_wrong_tag(const Rule* rule, const Json& value, std::string_view& name) {
  for (; rule; rule = rule->reference) {
    const auto* members = rule->find<Members>();
    if (!members) continue;
    for (const auto& [key, member] : value.members()) {
      const auto property = members->by_name.find(key);
      const Values* tag = property == members->by_name.end() ? nullptr : property->second->find<Values>();
      if (!tag || tag->listed.size() != 1 || passes(*tag, member)) continue;
      name = key;
      return tag;
    }
  }
  return nullptr;
}

}  // namespace

Violations Schema::validate(const Json& value, std::size_t limit) const {
  const Rule& root = graph_->rules.front();
  if (Validation(0).run(root, value)) return {};
  Validation validation(std::max<std::size_t>(limit, 1));
  validation.run(root, value);
  return std::move(validation).violations();
}

bool Validation::run(const Rule& rule, const Json& value) {
  const bool verdict = fits(rule, value, nullptr);
  if (too_deep_) violations_ = {{"depth", "", "a value that is nested less deeply"}};
  return verdict && !too_deep_;
}

template <class Predicate>
bool Validation::for_all(std::size_t count, Predicate holds) {
  bool verdict = true;
  for (std::size_t index = 0; index < count && (verdict || is_reporting()); ++index) {
    verdict = holds(index) && verdict;
  }
  return verdict;
}

bool Validation::reject(std::string_view code, std::string_view expected,
                        std::optional<std::string_view> member) {
  if (is_reporting()) {
    violations_.push_back({std::string(code), member ? pointer_below(pointer_, excerpt(*member)) : pointer_,
                           std::string(expected)});
  }
  return false;
}

bool Validation::fits(const Rule& rule, const Json& value, Seen* seen) {
  ++steps_;
  if (!rule.types.admits(value)) return is_reporting() && reject("type", rule.types.describe());
  too_deep_ = too_deep_ || depth_ == deepest_validation;
  if (too_deep_) return true;
  ++depth_;
  const bool verdict = rule.is_referenced ? fits_shared(rule, value, seen) : fits_checks(rule, value, seen);
  --depth_;
  return verdict;
}

// References can lead to one rule and value in exponentially many ways, so costly outcomes are remembered.
bool Validation::fits_shared(const Rule& rule, const Json& value, Seen* seen) {
  if (const auto known = remembered_.find({&rule, &value}); known != remembered_.end()) {
    const Remembered& result = known->second;
    if (!result.fits && !is_reporting()) return false;
    if (result.fits && seen && result.seen) add_seen(*seen, *result.seen);
    if (result.fits && (!seen || result.seen)) return true;
  }
  const std::size_t steps_before = steps_;
  Remembered result;
  if (seen) result.seen.emplace(seen->size());
  const bool verdict = result.fits = fits_checks(rule, value, result.seen ? &*result.seen : nullptr);
  if (seen && result.seen) add_seen(*seen, *result.seen);
  if (steps_ - steps_before > steps_worth_remembering) remembered_[{&rule, &value}] = std::move(result);
  return verdict;
}

// Tries a rule that the value need not fit, such as a branch of anyOf. It reports no violation, and marks the
// parts that it looked at as seen only if the value fits.
bool Validation::fits_quietly(const Rule& rule, const Json& value, Seen* seen) {
  const std::size_t limit = std::exchange(limit_, 0);
  Seen own(seen ? seen->size() : 0);
  const bool verdict = fits(rule, value, seen ? &own : nullptr);
  if (verdict && seen) add_seen(*seen, own);
  limit_ = limit;
  return verdict;
}

bool Validation::fits_checks(const Rule& rule, const Json& value, Seen* seen) {
  // An Unevaluated knows what its own rule has seen, and nothing of the rules around it.
  const bool keeps_own = !rule.checks.empty() && std::holds_alternative<Unevaluated>(rule.checks.back());
  Seen own(keeps_own ? count_parts(value) : 0);
  Seen* const current = keeps_own ? &own : seen;
  const bool referent_fits = !rule.reference || fits(*rule.reference, value, current);
  if (!referent_fits && !is_reporting()) return false;
  const bool checks_pass = for_all(rule.checks.size(), [&](std::size_t index) {
    return std::visit([&](const auto& check) { return apply(check, value, current); }, rule.checks[index]);
  });
  if (keeps_own && seen) add_seen(*seen, own);
  return referent_fits && checks_pass;
}

bool Validation::part_fits(const Rule& rule, const Json& whole, std::size_t index, Seen* seen,
                           std::string_view keyword) {
  if (seen) (*seen)[index] = true;
  const Json& part = whole.is_array() ? whole.elements()[index] : whole.members()[index].second;
  if (!is_reporting()) return fits(rule, part, nullptr);

  const std::string token = whole.is_array() ? std::to_string(index) : excerpt(whole.members()[index].first);
  if (rule.types.bits == 0)
    return reject(keyword, whole.is_array() ? "no such element" : "no such field", token);
  const std::string above = std::exchange(pointer_, pointer_below(pointer_, token));
  const bool verdict = fits(rule, part, nullptr);
  pointer_ = above;
  return verdict;
}

template <class Assertion>
bool Validation::apply(const Assertion& check, const Json& value, Seen* /*seen*/) {
  if (passes(check, value)) return true;
  if (!is_reporting()) return false;
  const Violation violation = violation_of(check);
  return reject(violation.code, violation.expected);
}

bool Validation::apply(const Items& check, const Json& value, Seen* seen) {
  return for_all(value.elements().size(), [&](std::size_t index) {
    const Rule* rule = index < check.prefix.size() ? check.prefix[index] : check.rest;
    return !rule || part_fits(*rule, value, index, seen, "items");
  });
}

bool Validation::apply(const Contains& check, const Json& value, Seen* seen) {
  if (!value.is_array()) return true;
  std::size_t count = 0;
  for (std::size_t index = 0; index < value.elements().size(); ++index) {
    if (!fits_quietly(*check.rule, value.at(index), nullptr)) continue;
    ++count;
    if (seen) (*seen)[index] = true;
  }
  if (count >= check.min && count <= check.max) return true;
  return reject("contains",
                fmt::format("at {} {} of the elements to fit `contains`",
                            count < check.min ? "least" : "most", count < check.min ? check.min : check.max));
}

bool Validation::apply(const Members& check, const Json& value, Seen* seen) {
  return for_all(value.members().size(), [&](std::size_t index) {
    const std::string& name = value.members()[index].first;
    const auto listed = check.by_name.find(name);
    bool is_known = listed != check.by_name.end();
    if (is_known && !part_fits(*listed->second, value, index, seen, "properties")) return false;
    for (const auto& [pattern, rule] : check.by_pattern) {
      if (!pattern->occurs_in(name)) continue;
      if (!part_fits(*rule, value, index, seen, "patternProperties")) return false;
      is_known = true;
    }
    return is_known || !check.others || part_fits(*check.others, value, index, seen, "additionalProperties");
  });
}

bool Validation::apply(const Required& check, const Json& value, Seen* /*seen*/) {
  const auto is_required = [&](const Json::Member& member) { return check.set.contains(member.first); };
  if (!value.is_object() || std::ranges::count_if(value.members(), is_required) == std::ssize(check.names)) {
    return true;
  }
  if (!is_reporting()) return false;
  std::unordered_set<std::string_view> absent = check.set;
  for (const Json::Member& member : value.members()) absent.erase(member.first);
  return for_all(check.names.size(), [&](std::size_t index) {
    return !absent.contains(check.names[index]) ||
           reject("required", "a value: this field is required", check.names[index]);
  });
}

bool Validation::apply(const Names& check, const Json& value, Seen* /*seen*/) {
  return for_all(value.members().size(), [&](std::size_t index) {
    // This needs a separate Validation, because outcomes are remembered by address and the name is a
    // temporary.
    const std::string& name = value.members()[index].first;
    Validation of_name(is_reporting() ? 1 : 0);
    if (of_name.run(*check.rule, name)) return true;
    return is_reporting() && reject("propertyNames", "as its name " + of_name.violations_[0].expected, name);
  });
}

bool Validation::apply(const Dependents& check, const Json& value, Seen* seen) {
  return for_all(value.members().size(), [&](std::size_t index) {
    const auto dependent = check.by_name.find(value.members()[index].first);
    return dependent == check.by_name.end() || fits(*dependent->second, value, seen);
  });
}

bool Validation::apply(const Every& check, const Json& value, Seen* seen) {
  return for_all(check.rules.size(),
                 [&](std::size_t index) { return fits(*check.rules[index], value, seen); });
}

bool Validation::apply(const Choice& check, const Json& value, Seen* seen) {
  std::size_t fitting = 0;
  for (const Rule* rule : check.rules) {
    if (fits_quietly(*rule, value, seen)) ++fitting;
    if (fitting > 0 && !check.exclusive && !seen) break;
  }
  if (fitting > 1 && check.exclusive)
    return reject("oneOf", "a value that fits only one of the alternatives");
  if (fitting == 0 && is_reporting()) explain_choice(check, value);
  return fitting > 0;
}

// Reports the violations of the alternative that was probably meant, going by its type and its tag. That
// helps more than "fits no alternative".
void Validation::explain_choice(const Choice& check, const Json& value) {
  Types types{0};
  Rules candidates;
  Values tags{.keyword = "enum"};
  std::string_view tag_name;
  for (const Rule* rule : check.rules) {
    const Types own = types_through_references(rule);
    types.bits |= own.bits;
    if (!own.admits(value)) continue;
    if (const Values* tag = find_wrong_tag(rule, value, tag_name)) {
      tags.listed.push_back(tag->listed[0]);
    } else {
      candidates.push_back(rule);
    }
  }
  if (candidates.size() == 1) {
    fits(*candidates[0], value, nullptr);
  } else if (!candidates.empty()) {
    reject(check.exclusive ? "oneOf" : "anyOf",
           fmt::format("a value that fits one of the {} alternatives", check.rules.size()));
  } else if (!tags.listed.empty()) {
    reject("enum", violation_of(tags).expected, tag_name);
  } else {
    reject("type", types.describe());
  }
}

bool Validation::apply(const Negation& check, const Json& value, Seen* /*seen*/) {
  return !fits_quietly(*check.rule, value, nullptr) || reject("not", "a value that does not fit `not`");
}

bool Validation::apply(const Conditional& check, const Json& value, Seen* seen) {
  const Rule* branch = fits_quietly(*check.test, value, seen) ? check.then : check.otherwise;
  return !branch || fits(*branch, value, seen);
}

bool Validation::apply(const Unevaluated& check, const Json& value, Seen* seen) {
  if (value.type() != check.of) return true;
  const std::string_view keyword = value.is_array() ? "unevaluatedItems" : "unevaluatedProperties";
  return for_all(seen->size(), [&](std::size_t index) {
    return (*seen)[index] || part_fits(*check.rule, value, index, seen, keyword);
  });
}

}  // namespace otium::schema
