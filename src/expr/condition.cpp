#include "expr/condition.h"

#include <algorithm>
#include <compare>

#include "base/text.h"

namespace otium::expr {
namespace {

std::partial_ordering order(const Json& left, const Json& right) {
  if (left.is_number() && right.is_number()) return compare_numbers(left.digits(), right.digits()) <=> 0;
  if (left.is_string() && right.is_string()) return left.text() <=> right.text();
  return std::partial_ordering::unordered;
}

bool contains(const Json& whole, const Json& part) {
  if (whole.is_array()) return std::ranges::contains(whole.elements(), part);
  if (!part.is_string()) return false;
  if (whole.is_string()) return whole.text().contains(part.text());
  return whole.find(part.text()) != nullptr;
}

std::size_t size_of(const Json& value) {
  return value.is_string() ? count_characters(value.text())
                           : value.elements().size() + value.members().size();
}

bool compare(Operator op, const Json& left, const Json& right) {
  switch (op) {
    case Operator::equal: return left == right;
    case Operator::unequal: return left != right;
    case Operator::less: return std::is_lt(order(left, right));
    case Operator::at_most: return std::is_lteq(order(left, right));
    case Operator::greater: return std::is_gt(order(left, right));
    case Operator::at_least: return std::is_gteq(order(left, right));
    default: return contains(right, left);
  }
}

// Values are borrowed where they exist already, and otherwise live in the caller's `scratch`.
struct ConditionEvaluator {
  const Scope& scope;
  MissingValue& missing;

  bool holds(const Condition& condition) const {
    Json scratch;
    return value_of(condition, scratch).is_true();
  }

  const Json& read(const Path& path, Json& scratch) const {
    MissingValue met;
    if (const Json* value = find_value(path, scope, scratch, met)) return *value;
    if (met.reason == Reason::upstream_skipped || met.reason == Reason::upstream_failed) {
      missing.note(met.reason, met.path);
    }
    return scratch = nullptr;
  }

  const Json& value_of(const Condition& condition, Json& scratch) const {
    const auto& operands = condition.operands;
    const auto operand_holds = [this](const Condition& operand) { return holds(operand); };
    Json left;
    Json right;
    switch (condition.op) {
      case Operator::literal: return condition.literal;
      case Operator::path: return read(condition.path, scratch);
      case Operator::size: return scratch = size_of(read(condition.path, left));
      case Operator::has: {
        MissingValue ignored;
        return scratch = find_value(condition.path, scope, left, ignored) != nullptr;
      }
      case Operator::has_key:
        return scratch = find_keyed_text(condition.path, scope, value_of(operands[0], left)) != nullptr;
      case Operator::list:
        scratch = Json::array();
        for (const Condition& element : operands) scratch.push_back(value_of(element, left));
        return scratch;
      case Operator::negate: return scratch = !holds(operands[0]);
      case Operator::all: return scratch = std::ranges::all_of(operands, operand_holds);
      case Operator::any: return scratch = std::ranges::any_of(operands, operand_holds);
      default: {
        const Json& first = value_of(operands[0], left);
        return scratch = compare(condition.op, first, value_of(operands[1], right));
      }
    }
  }
};

}  // namespace

bool holds(const Condition& condition, const Scope& scope, MissingValue& missing) {
  return ConditionEvaluator{scope, missing}.holds(condition);
}

}  // namespace otium::expr
