#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

namespace otium {

// An exact amount in nano-dollars. Arithmetic saturates at about nine billion dollars.
struct Money {
  std::int64_t nanos = 0;

  // From a decimal number of dollars; nullopt if it is none, is finer than a nano-dollar or is too large.
  static std::optional<Money> parse(std::string_view dollars);
  std::string dollars() const;  // "0.00125"
  Json to_json() const;         // the same digits, as a number

  friend auto operator<=>(Money, Money) = default;
  friend Money operator+(Money left, Money right);
  friend Money operator-(Money left, Money right);
  friend Money operator*(Money amount, std::int64_t times);
  Money& operator+=(Money other) { return *this = *this + other; }
  Money& operator-=(Money other) { return *this = *this - other; }
};

}  // namespace otium
