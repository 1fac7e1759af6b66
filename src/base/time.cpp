#include "base/time.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

namespace otium {
namespace {

struct TimeUnit {
  std::string_view suffix;
  Duration length;
};
constexpr std::array<TimeUnit, 5> time_units{{{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};
constexpr Duration longest_duration = std::chrono::years(100);

}  // namespace

Instant system_now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

std::optional<Duration> parse_duration(std::string_view text) {
  if (text.empty()) return std::nullopt;
  double total = 0;
  while (!text.empty()) {
    double count = 0;
    const auto [rest, problem] = std::from_chars(text.begin(), text.end(), count, std::chars_format::fixed);
    if (problem != std::errc() || !std::isfinite(count) || std::signbit(count)) return std::nullopt;
    text = {rest, text.end()};
    const std::string_view suffix = text.substr(0, text.find_first_of("0123456789"));
    const auto* unit = std::ranges::find(time_units, suffix, &TimeUnit::suffix);
    if (unit == time_units.end()) return std::nullopt;
    total += count * seconds(unit->length);
    text.remove_prefix(suffix.size());
  }
  if (total > seconds(longest_duration)) return std::nullopt;
  return from_seconds(total);
}

std::string format_duration(Duration duration) {
  if (duration < 1ms) return "0s";
  if (duration < 1s) return fmt::format("{}ms", duration / 1ms);
  if (duration < 1min) return fmt::format("{:g}s", std::round(seconds(duration) * 10) / 10);
  const auto* unit =
      std::ranges::find_if(time_units, [&](const TimeUnit& one) { return one.length <= duration; });
  std::string text = fmt::format("{}{}", duration / unit->length, unit->suffix);
  const TimeUnit& smaller = *std::next(unit);
  if (const auto rest = duration % unit->length / smaller.length)
    text += fmt::format("{}{}", rest, smaller.suffix);
  return text;
}

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

Duration from_seconds(double count) {
  return Duration(
      std::llround(std::clamp(count, -seconds(longest_duration), seconds(longest_duration)) * 1e6));
}

std::string rfc3339(Instant instant) {
  const auto day = std::chrono::floor<std::chrono::days>(instant);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss time(instant - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()}, time.hours().count(), time.minutes().count(),
                     time.seconds().count(), time.subseconds() / 1ms);
}

std::int64_t unix_seconds(Instant instant) { return instant.time_since_epoch() / 1s; }

Instant start_of_month(Instant instant) {
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(instant));
  return std::chrono::sys_days(date.year() / date.month() / 1);
}

}  // namespace otium
