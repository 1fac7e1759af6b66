#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "tables/workbook/format_parts.h"

namespace otium::tables {
namespace {

constexpr std::int64_t milliseconds_of_day = 86'400'000;
constexpr double days_until_year_10000 = 2'958'466;

// Excel counts a 29th of February 1900, which there was not.
constexpr std::int64_t false_leap_day = 60;

class DateWriter {
 public:
  DateWriter(std::int64_t milliseconds, const FormatSection& section)
      : parts_(section.parts),
        milliseconds_(milliseconds),
        has_half_days_(section.has(FormatPart::Kind::half_day)) {}

  std::optional<std::string> write() const {
    std::string text;
    for (std::size_t at = 0; at < parts_.size(); ++at) {
      const std::optional<std::string> shown = show(at);
      if (!shown) return std::nullopt;
      text += *shown;
    }
    return text;
  }

 private:
  using Kind = FormatPart::Kind;

  std::optional<std::string> show(std::size_t at) const {
    const auto& [kind, text] = parts_[at];
    if (kind == Kind::half_day)
      return std::string(count(3'600'000) % 24 < 12 ? "AM" : "PM", text.size() == 3 ? 1 : 2);
    if (kind == Kind::digit) return show_part_of_second(at);
    if (kind != Kind::time && kind != Kind::elapsed) return text;
    const auto padded = [&](std::int64_t number) {
      return fmt::format("{:0{}}", number, std::min<std::size_t>(parts_[at].text.size(), 2));
    };
    const std::int64_t unit = text[0] == 'h' ? 3'600'000 : text[0] == 'm' ? 60'000 : 1000;
    if (kind == Kind::elapsed) return padded(count(unit));
    if (text[0] == 'h') return padded(has_half_days_ ? (count(unit) + 11) % 12 + 1 : count(unit) % 24);
    if (text[0] == 's' || means_minutes(at)) return padded(count(unit) % 60);
    return show_part_of_date(text);
  }

  std::int64_t count(std::int64_t unit) const { return milliseconds_ / unit; }

  std::string show_part_of_second(std::size_t at) const {
    std::int64_t unit = 100;
    for (; at > 0 && parts_[at - 1].kind == Kind::digit; --at) unit /= 10;
    return std::to_string(unit == 0 ? 0 : count(unit) % 10);
  }

  // An `m` is minutes after hours and before seconds, and otherwise the month.
  bool means_minutes(std::size_t at) const {
    const auto is_time = [](const FormatPart& part) {
      return part.kind == Kind::time || part.kind == Kind::elapsed;
    };
    const auto self = parts_.begin() + static_cast<std::ptrdiff_t>(at);
    const auto before = std::find_if(std::reverse_iterator(self), parts_.rend(), is_time);
    const auto after = std::find_if(self + 1, parts_.end(), is_time);
    return self->text[0] == 'm' && self->text.size() <= 2 &&
           ((before != parts_.rend() && before->text[0] == 'h') ||
            (after != parts_.end() && after->text[0] == 's'));
  }

  std::optional<std::string> show_part_of_date(std::string_view code) const {
    using namespace std::chrono;
    constexpr std::array<std::string_view, 12> month_names{"January",   "February", "March",    "April",
                                                           "May",       "June",     "July",     "August",
                                                           "September", "October",  "November", "December"};
    constexpr std::array<std::string_view, 7> day_names{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                        "Thursday", "Friday", "Saturday"};
    const std::int64_t serial = count(milliseconds_of_day);
    if (serial == 0 || serial == false_leap_day) return std::nullopt;
    const sys_days day = sys_days(1899y / December / 31) + days(serial - (serial > false_leap_day ? 1 : 0));
    const year_month_day date(day);
    const int whole_year{date.year()};
    if (code[0] == 'y')
      return code.size() <= 2 ? fmt::format("{:02}", whole_year % 100) : std::to_string(whole_year);
    const unsigned number = code[0] == 'm' ? unsigned{date.month()} : unsigned{date.day()};
    if (code.size() <= 2) return fmt::format("{:0{}}", number, code.size());
    const std::string_view name =
        code[0] == 'm' ? month_names.at(number - 1) : day_names.at(weekday(day).c_encoding());
    return std::string(name.substr(0, code.size() == 3 ? 3 : code == "mmmmm" ? 1 : name.size()));
  }

  const std::vector<FormatPart>& parts_;
  std::int64_t milliseconds_;
  bool has_half_days_;
};

}  // namespace

// The time is rounded to the last place of the seconds that is shown, or to a second.
std::optional<std::string> show_date(double days, const FormatSection& section) {
  if (days < 0 || days >= days_until_year_10000) return std::nullopt;
  const auto places = std::ranges::count(section.parts, FormatPart::Kind::digit, &FormatPart::kind);
  const std::int64_t unit = places == 0 ? 1000 : places == 1 ? 100 : places == 2 ? 10 : 1;
  const double units = days * static_cast<double>(milliseconds_of_day) / static_cast<double>(unit);
  return DateWriter(std::llround(units) * unit, section).write();
}

}  // namespace otium::tables
