#pragma once

#include <optional>
#include <string>
#include <string_view>

// Excel's number formats, such as `#,##0.00` and `dd/mm/yyyy`. A date is a count of days, from 1 for the
// first of January 1900.
namespace otium::tables {

inline constexpr std::string_view general_format = "General";

// The format that a workbook may name by its number alone. Those that follow the reader's country are given
// the international spelling. Nullopt for an unknown number.
std::optional<std::string_view> built_in_format(int number);

// The number as Excel shows it in an English cell that is wide enough. Nullopt for a fraction, another
// calendar, or a date that Excel has no day for.
std::optional<std::string> show_number(double number, std::string_view format);

bool shows_date(std::string_view format);  // a day, and not only a time
bool shows_date_or_time(std::string_view format);

// Without the format's rounding and decoration: 1234.5, 2026-01-31 or 2026-01-31 09:30:00.
std::string spell_plainly(double number, std::string_view format);

}  // namespace otium::tables
