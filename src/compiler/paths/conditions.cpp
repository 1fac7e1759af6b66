#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.h"
#include "compiler/paths/binder.h"

namespace otium::compiler {
namespace {

using expr::Condition;
using expr::Operator;

// Null is left out: any field may be absent, and then reads as null.
constexpr std::array present_types{Json::Type::boolean, Json::Type::number, Json::Type::string,
                                   Json::Type::array, Json::Type::object};

std::string subject_of(const Condition& term) {
  switch (term.op) {
    case Operator::literal: return excerpt(term.literal.dump(), 80);
    case Operator::path: return excerpt(term.path.text());
    case Operator::size: return "size(" + excerpt(term.path.text()) + ")";
    case Operator::has: return "has(" + excerpt(term.path.text()) + ")";
    default: return "this";
  }
}

bool names_whole_asset(const Condition& term) {
  return term.op == Operator::path && term.path.segments.size() == 2 && term.path.index.empty() &&
         term.path.segments[0].name == "assets";
}

struct Operand {
  const Condition& term;
  ValueType type;

  bool is_null() const { return term.op == Operator::literal && term.literal.is_null(); }
  std::string described() const { return subject_of(term) + " is " + type.describe(); }
};

class ConditionChecker {
 public:
  explicit ConditionChecker(const Binder& binder) : binder_(binder) {}

  void expect_boolean(Condition& term) const {
    const Operand operand = check(term);
    if (operand.type.may_be(Json::Type::boolean)) return;
    mismatch(term, fmt::format("{}, not true or false; compare it with a value{}", operand.described(),
                               term.op == Operator::path ? ", or ask has(" + subject_of(term) + ")" : ""));
  }

 private:
  Operand check(Condition& term) const { return {term, type_of(term)}; }

  ValueType type_of(Condition& term) const {
    switch (term.op) {
      case Operator::literal: return ValueType::of(term.literal.type());
      case Operator::path: return binder_.bind(term.path);
      case Operator::size: check_size(term); return ValueType::of(Json::Type::number);
      case Operator::list:
        for (Condition& element : term.operands) check(element);
        return ValueType::of(Json::Type::array);
      case Operator::has: binder_.bind(term.path); break;
      case Operator::negate:
      case Operator::all:
      case Operator::any:
        for (Condition& operand : term.operands) expect_boolean(operand);
        break;
      case Operator::in: check_membership(term); break;
      default: check_comparison(term);
    }
    return ValueType::of(Json::Type::boolean);
  }

  void check_size(Condition& call) const {
    const ValueType type = binder_.bind(call.path);
    if (type.may_be(Json::Type::string) || type.may_be(Json::Type::array) || type.may_be(Json::Type::object))
      return;
    mismatch(call, fmt::format("{} is {}, which has no size; compare it as it is", excerpt(call.path.text()),
                               type.describe()));
  }

  void check_comparison(Condition& comparison) const {
    const Operand left = check(comparison.operands[0]);
    const Operand right = check(comparison.operands[1]);
    if (comparison.op == Operator::equal || comparison.op == Operator::unequal) {
      check_equality(comparison, left, right);
    } else if (!both_may_be(left, right, Json::Type::number) &&
               !both_may_be(left, right, Json::Type::string)) {
      mismatch(comparison, fmt::format("{} and {}; only two numbers or two strings have an order",
                                       left.described(), right.described()));
    }
  }

  void check_equality(const Condition& at, const Operand& left, const Operand& right) const {
    if (left.is_null() || right.is_null()) return;
    if (std::ranges::none_of(present_types,
                             [&](Json::Type type) { return both_may_be(left, right, type); })) {
      mismatch(at, fmt::format("{} and {}, so they are never equal; compare values of one type",
                               left.described(), right.described()));
    } else if (right.term.op == Operator::literal) {
      check_possible(left, right.term);
    } else if (left.term.op == Operator::literal) {
      check_possible(right, left.term);
    }
  }

  void check_possible(const Operand& variable, const Condition& literal) const {
    if (variable.type.may_equal(literal.literal) || binder_.reporter().is_full()) return;
    const std::optional<Json::Array> values = variable.type.values();
    if (!values) return;
    std::vector<std::string> spellings(values->size());
    for (std::size_t i = 0; i < values->size(); ++i) expr::append_text(spellings[i], (*values)[i]);
    mismatch(literal,
             fmt::format("{} is never {}; {}", subject_of(variable.term), subject_of(literal),
                         binder_.reporter().advice(literal.literal.text(), spellings, "it has no value")));
  }

  void check_membership(Condition& membership) const {
    const Operand part = check(membership.operands[0]);
    if (names_whole_asset(membership.operands[1])) {
      membership.op = Operator::has_key;
      membership.path = std::move(membership.operands[1].path);
      membership.operands.pop_back();
      binder_.bind_keys_of(membership.path);
      return;
    }
    const Operand whole = check(membership.operands[1]);
    const bool holds_strings = whole.type.may_be(Json::Type::string) || whole.type.may_be(Json::Type::object);
    if (holds_strings && part.type.may_be(Json::Type::string)) return;
    if (!whole.type.may_be(Json::Type::array)) {
      mismatch(membership, fmt::format("{} and {}; 'in' looks for a value in a list, or for a string in a "
                                       "string or among an object's keys",
                                       part.described(), whole.described()));
    } else if (whole.term.op == Operator::path) {
      Condition element{.op = Operator::path, .path = whole.term.path};
      element.path.segments.push_back({.position = 0});
      check_equality(membership, part, {element, whole.type.element()});
    } else {
      check_listed(part, whole.term);
    }
  }

  // Reports each listed value that `part` can never have, but stops at the first of the wrong type: the rest
  // of the list most likely repeats that mistake.
  void check_listed(const Operand& part, const Condition& list) const {
    for (const Condition& element : list.operands) {
      if (element.op != Operator::literal || element.literal.is_null() || binder_.reporter().is_full())
        continue;
      check_equality(element, part, {element, ValueType::of(element.literal.type())});
      if (!part.type.may_be(element.literal.type())) return;
    }
  }

  static bool both_may_be(const Operand& left, const Operand& right, Json::Type type) {
    return left.type.may_be(type) && right.type.may_be(type);
  }

  void mismatch(const Condition& at, std::string message) const {
    binder_.type_mismatch(at.offset, std::move(message));
  }

  const Binder& binder_;
};

}  // namespace

std::optional<expr::Condition> read_condition(const Site& site, const yaml::Node& scalar) {
  if (!scalar.is_scalar() || scalar.is_null()) {
    refuse_value(site.partial.reporter, scalar, "this condition",
                 "one such as input.stars < 3, in quotes if it starts with ! or [");
    return std::nullopt;
  }
  const Binder binder(site, scalar);
  expr::Parsed<Condition> condition = expr::parse_condition(scalar.text);
  if (!condition) {
    binder.error(condition.error());
    return std::nullopt;
  }
  ConditionChecker(binder).expect_boolean(*condition);
  return *std::move(condition);
}

}  // namespace otium::compiler
