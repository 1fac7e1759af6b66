#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace otium {

// A number of any length, exactly: `digits` times ten to the `exponent`.
struct Decimal {
  bool negative = false;
  std::string digits;  // no zero at either end, so empty for zero
  std::int64_t exponent = 0;

  static std::optional<Decimal> parse(std::string_view text);

  bool is_integer() const { return exponent >= 0; }
  int compare(const Decimal& other) const;

  // The value times ten to the `places`, if that is a whole number that fits.
  std::optional<std::int64_t> scaled(int places) const;
};

}  // namespace otium
