#include "tables/workbook/format_parts.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"

namespace otium::tables {
namespace {

using Kind = FormatPart::Kind;

std::string_view take(std::string_view& rest, std::size_t bytes) {
  const std::string_view taken = rest.substr(0, bytes);
  rest.remove_prefix(taken.size());
  return taken;
}

std::string_view take_character(std::string_view& rest) {
  std::size_t bytes = 1;
  while (bytes < rest.size() && (static_cast<unsigned char>(rest[bytes]) & 0xC0U) == 0x80U) ++bytes;
  return take(rest, bytes);
}

// Takes the opening byte and the closing one too, and gives what is between them.
std::string_view take_enclosed(std::string_view& rest, char closer) {
  take(rest, 1);
  const std::string_view inside = take(rest, rest.find(closer));
  take(rest, 1);
  return inside;
}

// A colour is passed over.
void read_brackets(std::string_view inside, FormatSection& section) {
  const std::string lower = to_lower(inside);
  if (inside.starts_with('$')) {
    const std::size_t hyphen = std::min(inside.find('-'), inside.size());
    const std::string_view country = inside.substr(std::min(hyphen + 1, inside.size()));
    section.parts.push_back({Kind::literal, std::string(inside.substr(1, hyphen - 1))});
    // Above its four digits for the country stands the calendar, of which 01 is the usual one.
    const bool is_code = country.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
    const std::string_view calendar =
        country.substr(0, country.size() - std::min<std::size_t>(country.size(), 4));
    section.is_foreign |=
        is_code ? calendar.find_first_not_of("01") != std::string_view::npos : country.contains(',');
  } else if (inside.find_first_of("<>=") == 0) {
    section.comparison = take(inside, inside.find_first_not_of("<>="));
    section.bound = parse_json(inside).value_or(Json()).real().value_or(0);
  } else if (lower.find_first_of("hms") == 0 && lower.find_first_not_of(lower[0]) == std::string::npos) {
    section.parts.push_back({Kind::elapsed, lower});
  } else {
    section.is_foreign |= lower.starts_with("dbnum") || lower.starts_with("natnum");
  }
}

FormatPart take_part(std::string_view& rest) {
  const std::string ahead = to_lower(rest.substr(0, 8));
  const auto next = [&](Kind kind, std::size_t bytes) {
    return FormatPart{kind, std::string(take(rest, bytes))};
  };
  if (ahead.starts_with("general")) return next(Kind::general, 7);
  if (ahead.starts_with("am/pm")) return next(Kind::half_day, 5);
  if (ahead.starts_with("a/p")) return next(Kind::half_day, 3);
  if (ahead.starts_with("e+") || ahead.starts_with("e-")) return next(Kind::exponent, 2);
  switch (ahead[0]) {
    case '"': return {Kind::literal, std::string(take_enclosed(rest, '"'))};
    case '\\': take(rest, 1); break;
    case '_':  // a space as wide as the next character
    case '*':  // the next character, as often as fills the cell
      take(rest, 1);
      take_character(rest);
      return {Kind::literal, ahead[0] == '_' ? " " : ""};
    case '@': return next(Kind::general, 1);
    case '0':
    case '#':
    case '?': return next(Kind::digit, 1);
    case '.': return next(Kind::point, 1);
    case ',': return next(Kind::comma, 1);
    case '%': return next(Kind::percent, 1);
    case 'y':
    case 'm':
    case 'd':
    case 'h':
    case 's':
      return {Kind::time, to_lower(take(rest, std::min(ahead.find_first_not_of(ahead[0]), ahead.size())))};
    default: break;
  }
  return {Kind::literal, std::string(take_character(rest))};
}

}  // namespace

bool FormatSection::has(Kind kind) const { return std::ranges::contains(parts, kind, &FormatPart::kind); }

std::vector<FormatSection> parse_format(std::string_view format) {
  std::vector<FormatSection> sections(1);
  while (!format.empty()) {
    if (format.front() == ';') {
      take(format, 1);
      sections.emplace_back();
    } else if (format.front() == '[') {
      read_brackets(take_enclosed(format, ']'), sections.back());
    } else {
      const bool is_era = format.front() == 'b' || format.front() == 'g';
      sections.back().is_foreign |= is_era && !format.starts_with("general");
      sections.back().parts.push_back(take_part(format));
    }
  }
  return sections;
}

}  // namespace otium::tables
