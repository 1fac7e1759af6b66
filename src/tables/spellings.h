#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

// Values as spreadsheets and people write them. An error is worded to follow the value, as in
// "is not a number".
namespace otium::tables {

// What `1,234` and `1.234` mean in one file. These numbers are stored, as are the next.
enum class DecimalMark : std::uint8_t {
  point,
  comma,
  probably_point,  // nothing says so, but a point is the rule for this kind of file
  unknown,
};

// What `01/02/2026` means in one file.
enum class DateOrder : std::uint8_t { day_first, month_first, unknown };

struct Conventions {
  DecimalMark decimal_mark = DecimalMark::unknown;
  DateOrder date_order = DateOrder::unknown;
};

// From `point` or `comma`, and from `day-first` or `month-first`. An empty word leaves it unknown.
std::optional<DecimalMark> parse_decimal_mark(std::string_view word);
std::optional<DateOrder> parse_date_order(std::string_view word);

// Gives the number as JSON writes it. One that is valid JSON already keeps its spelling, as 0.70 does. With
// `whole`, a fraction is an error.
std::expected<std::string, std::string> read_number(std::string_view text, DecimalMark mark, bool whole);

// The mark that `text` must be using, if it is a number that shows one.
std::optional<DecimalMark> decimal_mark_in(std::string_view text);

// "$7.50" as "$" and "7.50". The sign is empty when there is none.
struct Amount {
  std::string currency;
  std::string number;
};
Amount split_currency(std::string_view text);

// Whether it is one of the ways to write that there is no value, such as `n/a`.
bool means_absent(std::string_view text);

std::expected<bool, std::string> read_boolean(std::string_view text);
std::expected<std::string, std::string> read_date(std::string_view text, DateOrder order);  // as 2026-01-31

// The order that `text` must be using, if it is a date that shows one.
std::optional<DateOrder> date_order_in(std::string_view text);

}  // namespace otium::tables
