#include "base/money.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include <fmt/core.h>

#include "base/decimal.h"

namespace otium {
namespace {

Money saturated(__int128 nanos) {
  constexpr __int128 most = std::numeric_limits<std::int64_t>::max();
  return {static_cast<std::int64_t>(std::clamp(nanos, -most, most))};
}

}  // namespace

std::optional<Money> Money::parse(std::string_view dollars) {
  const auto number = Decimal::parse(dollars);
  const auto nanos = number ? number->scaled(9) : std::nullopt;
  if (!nanos) return std::nullopt;
  return saturated(*nanos);
}

std::string Money::dollars() const {
  const auto [whole, fraction] = std::div(std::abs(nanos), std::int64_t{1'000'000'000});
  std::string text = fmt::format("{}{}.{:09}", nanos < 0 ? "-" : "", whole, fraction);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

Json Money::to_json() const { return Json::Number{dollars()}; }

Money operator+(Money left, Money right) { return saturated(__int128{left.nanos} + right.nanos); }
Money operator-(Money left, Money right) { return saturated(__int128{left.nanos} - right.nanos); }
Money operator*(Money amount, std::int64_t times) { return saturated(__int128{amount.nanos} * times); }

}  // namespace otium
