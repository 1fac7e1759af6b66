#include "schema/assertions.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::schema {
namespace {

bool is_lower_limit(std::string_view keyword) {
  return keyword.starts_with("min") || keyword == "exclusiveMinimum";
}

bool is_exclusive(const Bound& check) { return check.keyword.starts_with("exclusive"); }

}  // namespace

bool passes(const Values& check, const Json& value) { return check.set.contains(&value); }

bool passes(const Bound& check, const Json& value) {
  const auto number = Decimal::parse(value.digits());
  if (!number) return true;
  const int order = number->compare(check.limit);
  if (order == 0) return !is_exclusive(check);
  return (order > 0) == is_lower_limit(check.keyword);
}

// This uses exact decimal arithmetic, because in binary floating point 0.3 is no multiple of 0.1.
bool passes(const MultipleOf& check, const Json& value) {
  const auto number = Decimal::parse(value.digits());
  if (!number || number->digits.empty()) return true;
  if (number->exponent < check.exponent) return false;
  std::uint64_t remainder = 0;
  for (const char digit : number->digits) {
    remainder = (remainder * 10 + static_cast<std::uint64_t>(digit - '0')) % check.digits;
  }
  // The divisor has fewer than 64 factors of 2 or 5, so more zeros than that change nothing.
  for (auto zeros = std::min<std::int64_t>(number->exponent - check.exponent, 64); zeros > 0; --zeros) {
    remainder = remainder * 10 % check.digits;
  }
  return remainder == 0;
}

bool passes(const Size& check, const Json& value) {
  if (value.type() != check.of) return true;
  const std::size_t size =
      value.is_string() ? count_characters(value.text()) : value.elements().size() + value.members().size();
  return is_lower_limit(check.keyword) ? size >= check.limit : size <= check.limit;
}

bool passes(const Matches& check, const Json& value) {
  return !value.is_string() || check.pattern->occurs_in(value.text());
}

bool passes(const Unique& /*check*/, const Json& value) {
  ValueSet seen;
  return std::ranges::all_of(value.elements(),
                             [&](const Json& element) { return seen.insert(&element).second; });
}

Violation violation_of(const Values& check) {
  std::vector<std::string> choices;
  choices.reserve(check.listed.size());
  for (const Json* value : check.listed) choices.push_back(excerpt(value->dump()));
  const std::string expected = choices.empty() ? "nothing here" : list_choices(choices);
  return {.code = std::string(check.keyword), .expected = (choices.size() > 1 ? "one of " : "") + expected};
}

Violation violation_of(const Bound& check) {
  const std::string_view inclusive = is_lower_limit(check.keyword) ? "of at least" : "of at most";
  const std::string_view exclusive = is_lower_limit(check.keyword) ? "above" : "below";
  return {.code = std::string(check.keyword),
          .expected = fmt::format("a number {} {}", is_exclusive(check) ? exclusive : inclusive,
                                  excerpt(check.written->digits()))};
}

Violation violation_of(const MultipleOf& check) {
  return {.code = "multipleOf", .expected = "a multiple of " + excerpt(check.written->digits())};
}

Violation violation_of(const Size& check) {
  std::string_view unit = "character";
  if (check.of != Json::Type::string) unit = check.of == Json::Type::array ? "element" : "field";
  return {.code = std::string(check.keyword),
          .expected = fmt::format("at {} {} {}{}", is_lower_limit(check.keyword) ? "least" : "most",
                                  check.limit, unit, check.limit == 1 ? "" : "s")};
}

Violation violation_of(const Matches& check) {
  return {.code = "pattern", .expected = "a string that matches " + excerpt(check.written, 500)};
}

Violation violation_of(const Unique& /*check*/) {
  return {.code = "uniqueItems", .expected = "elements that all differ"};
}

}  // namespace otium::schema
