#include "base/decimal.h"

#include <algorithm>

#include "base/text.h"

namespace otium {
namespace {

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool take_character(std::string_view& text, char expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(1);
  return true;
}

bool take_sign(std::string_view& text) { return !take_character(text, '+') && take_character(text, '-'); }

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text) {
  Decimal number;
  number.negative = take_sign(text);
  number.digits = take_digits(text);
  if (take_character(text, '.')) {
    const std::string_view fraction = take_digits(text);
    number.digits += fraction;
    number.exponent = -std::ssize(fraction);
  }
  if (number.digits.empty()) return std::nullopt;
  if (take_character(text, 'e') || take_character(text, 'E')) {
    constexpr std::int64_t largest_exponent = std::int64_t{1} << 60;
    const bool downward = take_sign(text);
    const std::string_view power = take_digits(text);
    if (power.empty()) return std::nullopt;
    number.exponent +=
        (downward ? -1 : 1) * std::min(parse_integer(power).value_or(largest_exponent), largest_exponent);
  }
  if (!text.empty()) return std::nullopt;

  number.digits.erase(0, number.digits.find_first_not_of('0'));
  if (number.digits.empty()) return Decimal{};
  const std::size_t significant = number.digits.find_last_not_of('0') + 1;
  number.exponent += static_cast<std::int64_t>(number.digits.size() - significant);
  number.digits.resize(significant);
  return number;
}

int Decimal::compare(const Decimal& other) const {
  const auto sign_of = [](const Decimal& number) {
    if (number.digits.empty()) return 0;
    return number.negative ? -1 : 1;
  };
  const int sign = sign_of(*this);
  if (sign != sign_of(other)) return sign - sign_of(other);
  const std::int64_t magnitude = exponent + std::ssize(digits);
  const std::int64_t other_magnitude = other.exponent + std::ssize(other.digits);
  if (magnitude != other_magnitude) return magnitude < other_magnitude ? -sign : sign;
  return sign * std::clamp(digits.compare(other.digits), -1, 1);
}

std::optional<std::int64_t> Decimal::scaled(int places) const {
  if (digits.empty()) return 0;
  const std::int64_t zeros = exponent + places;
  if (zeros < 0 || zeros + std::ssize(digits) > 19) return std::nullopt;
  return parse_integer((negative ? "-" : "") + digits + std::string(static_cast<std::size_t>(zeros), '0'));
}

}  // namespace otium
