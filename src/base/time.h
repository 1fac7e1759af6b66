#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace otium {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;
using Instant = std::chrono::sys_time<Duration>;

// Later than any deadline, and still safe to add a duration to.
inline constexpr Instant never{Duration{std::int64_t{1} << 61}};

// Time is passed in, so that a test of seven days does not sleep. A clock may be called from any thread.
using Clock = std::function<Instant()>;
Instant system_now();

// "250ms", "90s", "1.5h", "1h30m", "7d"; at most 100 years.
std::optional<Duration> parse_duration(std::string_view text);
std::string format_duration(Duration duration);  // the two largest units: "1h30m"
double seconds(Duration duration);
Duration from_seconds(double count);

std::string rfc3339(Instant instant);  // UTC, with milliseconds
std::int64_t unix_seconds(Instant instant);
Instant start_of_month(Instant instant);  // UTC

}  // namespace otium
