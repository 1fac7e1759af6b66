#include "tables/workbook/number_format.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include <fmt/core.h>

#include "base/decimal.h"
#include "base/text.h"
#include "tables/workbook/format_parts.h"

namespace otium::tables {
namespace {

using PartKind = FormatPart::Kind;
using FormatParts = std::span<const FormatPart>;

constexpr std::string_view iso_date = "yyyy-mm-dd";
constexpr std::string_view iso_date_and_time = "yyyy-mm-dd hh:mm:ss";
constexpr std::size_t longest_format = 255;  // as in Excel

// A sheet has few formats, and asks for one with each cell.
const std::vector<FormatSection>& sections_of(std::string_view format) {
  constexpr std::size_t most_kept = 256;
  thread_local std::map<std::string, std::vector<FormatSection>, std::less<>> parsed;
  if (const auto known = parsed.find(format); known != parsed.end()) return known->second;
  if (parsed.size() == most_kept) parsed.clear();
  std::vector<FormatSection> sections = parse_format(format.substr(0, longest_format));
  sections.front().is_foreign |= format.size() > longest_format;
  return parsed.emplace(format, std::move(sections)).first->second;
}

// Excel shows 15 digits, and rounds those and not the binary number.
Decimal shown_digits(double number) {
  return Decimal::parse(fmt::format("{:.14e}", std::abs(number))).value_or(Decimal{});
}

struct FixedDigits {
  std::string whole;  // empty for zero
  std::string fraction;
};

// A half rounds up.
FixedDigits round_to(Decimal number, std::int64_t places) {
  std::string& digits = number.digits;
  const std::int64_t kept = digits.empty() ? 0 : std::ssize(digits) + number.exponent + places;
  bool carry = kept >= 0 && kept < std::ssize(digits) && digits[static_cast<std::size_t>(kept)] >= '5';
  digits.resize(static_cast<std::size_t>(std::max<std::int64_t>(kept, 0)), '0');
  for (auto digit = digits.rbegin(); carry && digit != digits.rend(); ++digit) {
    carry = *digit == '9';
    *digit = carry ? '0' : static_cast<char>(*digit + 1);
  }
  if (carry) digits.insert(0, "1");
  const auto after_point = static_cast<std::size_t>(places);
  if (digits.size() < after_point) digits.insert(0, after_point - digits.size(), '0');
  return {digits.substr(0, digits.size() - after_point), digits.substr(digits.size() - after_point)};
}

// A narrow cell would show a long number with an exponent, but its user knows it by its digits.
std::string show_general(double number) {
  const double size = std::abs(number);
  if (size >= 1e21 || (size > 0 && size < 1e-9)) return fmt::format("{:.15G}", size);
  const Decimal digits = shown_digits(number);
  const auto [whole, fraction] = round_to(digits, std::max<std::int64_t>(-digits.exponent, 0));
  return (whole.empty() ? "0" : whole) + (fraction.empty() ? "" : "." + fraction);
}

std::int64_t count_parts(FormatParts parts, PartKind kind) {
  return std::ranges::count(parts, kind, &FormatPart::kind);
}

std::size_t find_part(FormatParts parts, PartKind kind) {
  return static_cast<std::size_t>(std::ranges::find(parts, kind, &FormatPart::kind) - parts.begin());
}

std::string show_other(const FormatPart& part) { return part.kind == PartKind::comma ? "" : part.text; }

// Fills the places from the right. The first takes all the digits that are left.
std::string fill_whole(FormatParts parts, std::string digits, bool is_grouped) {
  std::string text;
  int written = 0;
  const auto prepend = [&](char digit) {
    if (is_grouped && written > 0 && written % 3 == 0) text.insert(0, ",");
    text.insert(0, 1, digit);
    ++written;
  };
  const std::size_t first = find_part(parts, PartKind::digit);
  if (first == parts.size()) text = digits;
  for (std::size_t at = parts.size(); at-- > 0;) {
    if (parts[at].kind != PartKind::digit) {
      text.insert(0, show_other(parts[at]));
    } else if (digits.empty()) {
      if (parts[at].text == "0") prepend('0');
    } else {
      const std::size_t left = at == first ? 0 : digits.size() - 1;
      for (; digits.size() > left; digits.pop_back()) prepend(digits.back());
    }
  }
  return text;
}

std::string fill_fraction(FormatParts parts, std::string_view digits) {
  std::string text;
  for (const FormatPart& part : parts) {
    if (part.kind != PartKind::digit) {
      text += show_other(part);
      continue;
    }
    if (part.text == "0" || digits.find_first_not_of('0') != std::string_view::npos) text += digits.front();
    digits.remove_prefix(1);
  }
  return text;
}

// A comma between places groups the thousands, and one after the last divides by a thousand.
std::string fill_places(FormatParts parts, Decimal number) {
  bool is_grouped = false;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (parts[at].kind == PartKind::percent) number.exponent += 2;
    if (parts[at].kind != PartKind::comma || count_parts(parts.first(at), PartKind::digit) == 0) continue;
    const bool is_between = at + 1 < parts.size() && parts[at + 1].kind == PartKind::digit;
    is_grouped |= is_between;
    if (!is_between) number.exponent -= 3;
  }
  const std::size_t point = find_part(parts, PartKind::point);
  const auto [whole, fraction] = round_to(number, count_parts(parts.subspan(point), PartKind::digit));
  return fill_whole(parts.first(point), whole, is_grouped) + fill_fraction(parts.subspan(point), fraction);
}

std::string fill_scientific(FormatParts parts, Decimal number) {
  const std::size_t letter = find_part(parts, PartKind::exponent);
  const FormatParts mantissa = parts.first(letter);
  const std::size_t point = find_part(mantissa, PartKind::point);
  const std::int64_t step = std::max<std::int64_t>(count_parts(mantissa.first(point), PartKind::digit), 1);
  const std::int64_t magnitude = number.digits.empty() ? 0 : std::ssize(number.digits) + number.exponent - 1;
  std::int64_t power = magnitude - ((magnitude % step) + step) % step;
  number.exponent -= power;
  if (std::ssize(round_to(number, count_parts(mantissa.subspan(point), PartKind::digit)).whole) > step) {
    number.exponent -= step;
    power += step;
  }
  const std::string& mark = parts[letter].text;
  return fill_places(mantissa, number) + mark[0] +
         (power < 0        ? "-"
          : mark[1] == '+' ? "+"
                           : "") +
         fill_whole(parts.subspan(letter + 1), std::to_string(std::abs(power)), false);
}

bool holds_for(const FormatSection& section, double number) {
  const auto has = [&](char sign) { return section.comparison.contains(sign); };
  return number < section.bound ? has('<') : number > section.bound ? has('>') : has('=');
}

// Without conditions the sections are for positive numbers, negative ones and zero.
std::size_t choose_section(const std::vector<FormatSection>& sections, double number) {
  if (sections.front().comparison.empty()) {
    const std::size_t wanted = number < 0 ? 1 : number == 0 ? 2 : 0;
    const bool is_for_text = wanted < sections.size() && sections[wanted].parts.size() == 1 &&
                             sections[wanted].parts.front().text == "@";
    return wanted < sections.size() && !is_for_text ? wanted : 0;
  }
  std::size_t at = 0;
  while (at + 1 < sections.size() && !sections[at].comparison.empty() && !holds_for(sections[at], number))
    ++at;
  return at;
}

bool is_fraction(FormatParts parts) {
  return std::ranges::adjacent_find(parts, [](const FormatPart& one, const FormatPart& next) {
           return one.kind == PartKind::digit && next.text == "/";
         }) != parts.end();
}

std::optional<std::string> show_size(double number, const FormatSection& section) {
  if (section.is_foreign) return std::nullopt;
  if (section.has(PartKind::time) || section.has(PartKind::elapsed)) return show_date(number, section);
  if (is_fraction(section.parts)) return std::nullopt;
  if (section.has(PartKind::exponent)) return fill_scientific(section.parts, shown_digits(number));
  if (section.has(PartKind::digit)) return fill_places(section.parts, shown_digits(number));
  std::string text;
  for (const FormatPart& part : section.parts)
    text += part.kind == PartKind::general ? show_general(number) : part.text;
  return text;
}

}  // namespace

std::optional<std::string_view> built_in_format(int number) {
  static const std::map<int, std::string_view> formats{{0, general_format},
                                                       {1, "0"},
                                                       {2, "0.00"},
                                                       {3, "#,##0"},
                                                       {4, "#,##0.00"},
                                                       {5, "#,##0;(#,##0)"},
                                                       {6, "#,##0;(#,##0)"},
                                                       {7, "#,##0.00;(#,##0.00)"},
                                                       {8, "#,##0.00;(#,##0.00)"},
                                                       {9, "0%"},
                                                       {10, "0.00%"},
                                                       {11, "0.00E+00"},
                                                       {12, "# ?/?"},
                                                       {13, "# ?\?/??"},
                                                       {14, iso_date},
                                                       {15, "d-mmm-yy"},
                                                       {16, "d-mmm"},
                                                       {17, "mmm-yy"},
                                                       {18, "h:mm AM/PM"},
                                                       {19, "h:mm:ss AM/PM"},
                                                       {20, "h:mm"},
                                                       {21, "h:mm:ss"},
                                                       {22, "yyyy-mm-dd hh:mm"},
                                                       {37, "#,##0;(#,##0)"},
                                                       {38, "#,##0;(#,##0)"},
                                                       {39, "#,##0.00;(#,##0.00)"},
                                                       {40, "#,##0.00;(#,##0.00)"},
                                                       {41, "#,##0;(#,##0)"},
                                                       {42, "#,##0;(#,##0)"},
                                                       {43, "#,##0.00;(#,##0.00)"},
                                                       {44, "#,##0.00;(#,##0.00)"},
                                                       {45, "mm:ss"},
                                                       {46, "[h]:mm:ss"},
                                                       {47, "mm:ss.0"},
                                                       {48, "##0.0E+0"},
                                                       {49, "@"}};
  if (const auto found = formats.find(number); found != formats.end()) return found->second;
  // The dates and times of East Asian editions.
  if (number >= 32 && number <= 35) return "h:mm:ss";
  if ((number >= 27 && number <= 36) || (number >= 50 && number <= 58)) return iso_date;
  return std::nullopt;
}

std::optional<std::string> show_number(double number, std::string_view format) {
  const std::vector<FormatSection>& sections = sections_of(format);
  const std::size_t chosen = choose_section(sections, number);
  const std::optional<std::string> size = show_size(number, sections[chosen]);
  if (!size) return std::nullopt;
  const bool has_own_sign = chosen == 1 && sections.front().comparison.empty();
  const bool shows_zero = size->find_first_of("123456789") == std::string::npos;
  return (number < 0 && !has_own_sign && !shows_zero ? "-" : "") + std::string(trim(*size));
}

bool shows_date_or_time(std::string_view format) {
  const FormatSection& first = sections_of(format).front();
  return first.has(PartKind::time) || first.has(PartKind::elapsed);
}

bool shows_date(std::string_view format) {
  return std::ranges::any_of(sections_of(format).front().parts, [](const FormatPart& part) {
    return part.kind == PartKind::time &&
           (part.text[0] == 'y' || part.text[0] == 'd' || part.text.size() > 2);
  });
}

std::string spell_plainly(double number, std::string_view format) {
  const bool shows_hours = std::ranges::any_of(sections_of(format).front().parts, [](const FormatPart& part) {
    return part.kind == PartKind::time && part.text[0] == 'h';
  });
  const std::string_view plain = !shows_date_or_time(format) ? general_format
                                 : !shows_date(format)       ? "[hh]:mm:ss"
                                 : shows_hours               ? iso_date_and_time
                                                             : iso_date;
  return show_number(number, plain).value_or("#####");
}

}  // namespace otium::tables
