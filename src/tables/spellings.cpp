#include "tables/spellings.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <chrono>

#include <fmt/core.h>

#include "base/decimal.h"
#include "base/text.h"

namespace otium::tables {
namespace {

// Moves any of the ways to write "negative" to a leading hyphen.
std::string with_plain_sign(std::string_view text) {
  constexpr std::string_view minus_sign = "\u2212";
  if (text.starts_with(minus_sign)) return fmt::format("-{}", text.substr(minus_sign.size()));
  if (text.starts_with('(') && text.ends_with(')'))
    return fmt::format("-{}", text.substr(1, text.size() - 2));
  if (text.ends_with('-')) return fmt::format("-{}", text.substr(0, text.size() - 1));
  return std::string(text.starts_with('+') ? text.substr(1) : text);
}

std::optional<std::string> digits_with(std::string_view text, DecimalMark mark) {
  static const RE2 with_point(R"((-?)(\d*|[1-9]\d{0,2}(?:[, '’\xA0\x{202F}]\d{2,3})*[, '’\xA0\x{202F}]\d{3}))"
                              R"((?:\.(\d*))?([eE][-+]?\d+)?)");
  static const RE2 with_comma(
      R"((-?)(\d*|[1-9]\d{0,2}(?:[. '’\xA0\x{202F}]\d{3})+)(?:,(\d*))?([eE][-+]?\d+)?)");
  std::string sign;
  std::string whole;
  std::string fraction;
  std::string exponent;
  const RE2& pattern = mark == DecimalMark::comma ? with_comma : with_point;
  if (!RE2::FullMatch(with_plain_sign(text), pattern, &sign, &whole, &fraction, &exponent))
    return std::nullopt;
  if (whole.empty() && fraction.empty()) return std::nullopt;
  std::erase_if(whole, [](char byte) { return byte < '0' || byte > '9'; });
  whole.erase(0, whole.find_first_not_of('0'));
  return sign + (whole.empty() ? "0" : whole) + (fraction.empty() ? "" : "." + fraction) + exponent;
}

std::expected<std::string, std::string> choose_digits(std::string_view text, DecimalMark mark, bool whole) {
  const std::optional<std::string> by_point = digits_with(text, DecimalMark::point);
  const std::optional<std::string> by_comma = digits_with(text, DecimalMark::comma);
  if (!by_point && !by_comma) return std::unexpected("is not a number");
  if (!by_point || by_point == by_comma) return *by_comma;
  if (!by_comma || mark == DecimalMark::point) return *by_point;
  if (mark == DecimalMark::comma) return *by_comma;
  if (mark == DecimalMark::probably_point && (whole || !text.contains(','))) {
    return *by_point;
  }
  return std::unexpected(
      fmt::format("may mean {} or {}; pass --decimal point or --decimal comma", *by_point, *by_comma));
}

// 0 for what is no month's name.
int month_named(const std::string& name) {
  constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                    "may",       "june",     "july",     "august",
                                                    "september", "october",  "november", "december"};
  const auto* month = std::ranges::find_if(months, [&](auto one) { return one.starts_with(to_lower(name)); });
  return month == months.end() ? 0 : static_cast<int>(month - months.begin()) + 1;
}

}  // namespace

std::optional<DecimalMark> parse_decimal_mark(std::string_view word) {
  if (word == "point") return DecimalMark::point;
  if (word == "comma") return DecimalMark::comma;
  return word.empty() ? std::optional(DecimalMark::unknown) : std::nullopt;
}

std::optional<DateOrder> parse_date_order(std::string_view word) {
  if (word == "day-first") return DateOrder::day_first;
  if (word == "month-first") return DateOrder::month_first;
  return word.empty() ? std::optional(DateOrder::unknown) : std::nullopt;
}

std::expected<std::string, std::string> read_number(std::string_view text, DecimalMark mark, bool whole) {
  if (const auto plain = parse_integer(text)) return std::to_string(*plain);
  auto digits = choose_digits(text, mark, whole);
  if (!digits || !whole) return digits;
  const Decimal number = Decimal::parse(*digits).value_or(Decimal{});
  if (!number.is_integer()) return std::unexpected("is not a whole number");
  const std::optional<std::int64_t> small = number.scaled(0);
  return small ? std::to_string(*small) : *digits;
}

std::optional<DecimalMark> decimal_mark_in(std::string_view text) {
  const bool by_point = digits_with(text, DecimalMark::point).has_value();
  if (by_point == digits_with(text, DecimalMark::comma).has_value()) return std::nullopt;
  return by_point ? DecimalMark::point : DecimalMark::comma;
}

Amount split_currency(std::string_view text) {
  static const RE2 before(R"(([-+(\x{2212}]?)([A-Z]{0,2}\p{Sc}|[A-Z]{3})[ \xA0]*([-(\d.].*))");
  static const RE2 after(R"((.*\d)[ \xA0\x{202F}]*(\p{Sc}|[A-Z]{3}|kr|zł|Kč)(\)?))");
  std::string start;
  std::string currency;
  std::string end;
  const re2::StringPiece written(text.data(), text.size());
  if (RE2::FullMatch(written, before, &start, &currency, &end) ||
      RE2::FullMatch(written, after, &start, &currency, &end))
    return {currency, start + end};
  return {"", std::string(text)};
}

bool means_absent(std::string_view text) {
  constexpr std::array words{"n/a", "#n/a", "na",   "n.a.", "<na>", "nan",
                             "nat", "null", "none", "-",    "–",    "—"};
  return text.size() <= 4 && std::ranges::contains(words, to_lower(text));
}

std::expected<bool, std::string> read_boolean(std::string_view text) {
  // Spreadsheets save TRUE and FALSE in their user's language.
  constexpr std::array yes{"true", "yes",       "y",          "t",    "1",   "wahr",
                           "vrai", "verdadero", "verdadeiro", "vero", "waar"};
  constexpr std::array no{"false", "no", "n", "f", "0", "falsch", "faux", "falso", "onwaar"};
  const std::string word = to_lower(text);
  if (std::ranges::contains(yes, word)) return true;
  if (std::ranges::contains(no, word)) return false;
  return std::unexpected("is neither true nor false");
}

std::expected<std::string, std::string> read_date(std::string_view text, DateOrder order) {
  static const RE2 year_first(R"((\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]00:00(?::00(?:\.0+)?)?)?)");
  static const RE2 year_last(R"((\d\d?)([-/.])(\d\d?)[-/.](\d{4}))");
  static const RE2 day_then_name(R"((\d\d?)[- ]([A-Za-z]{3,9})[- ](\d{4}))");
  static const RE2 name_then_day(R"(([A-Za-z]{3,9}) (\d\d?),? (\d{4}))");
  const std::string written(text);
  int year = 0;
  int month = 0;
  int day = 0;
  std::string word;
  if (RE2::FullMatch(written, year_last, &day, &word, &month, &year)) {
    if (order == DateOrder::unknown) {
      // Dates with points start with the day.
      if (word != "." && day != month && day <= 12 && month <= 12) {
        return std::unexpected(
            "may have the day or the month first; pass --dates day-first or --dates month-first");
      }
      if (month > 12) order = DateOrder::month_first;
    }
    if (order == DateOrder::month_first) std::swap(day, month);
  } else if (RE2::FullMatch(written, day_then_name, &day, &word, &year) ||
             RE2::FullMatch(written, name_then_day, &word, &day, &year)) {
    month = month_named(word);
  } else {
    RE2::FullMatch(written, year_first, &year, &month, &day);
  }
  if (!(std::chrono::year(year) / month / day).ok()) {
    return std::unexpected("is not a date; write dates as 2026-01-31");
  }
  return fmt::format("{:04}-{:02}-{:02}", year, month, day);
}

std::optional<DateOrder> date_order_in(std::string_view text) {
  const bool by_day = read_date(text, DateOrder::day_first).has_value();
  if (by_day == read_date(text, DateOrder::month_first).has_value()) return std::nullopt;
  return by_day ? DateOrder::day_first : DateOrder::month_first;
}

}  // namespace otium::tables
