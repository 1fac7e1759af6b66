#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A number format taken apart, for number_format.cpp.
namespace otium::tables {

struct FormatPart {
  enum class Kind : std::uint8_t {
    literal,
    general,
    digit,  // 0, # or ?
    point,
    comma,
    percent,
    exponent,  // E+ or E-
    time,      // a run of one of y, m, d, h and s, in lower case
    elapsed,   // the same in brackets
    half_day,  // AM/PM or A/P
  };
  Kind kind = Kind::literal;
  std::string text;
};

// What stands between semicolons.
struct FormatSection {
  std::vector<FormatPart> parts;
  std::string comparison;  // with `bound`, its condition such as [<=100], if it has one
  double bound = 0;
  bool is_foreign = false;  // it names a calendar or digits of its own

  bool has(FormatPart::Kind kind) const;
};

std::vector<FormatSection> parse_format(std::string_view format);  // at least one

std::optional<std::string> show_date(double days, const FormatSection& section);

}  // namespace otium::tables
