#include "config/timers.h"

#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "config/sections.h"

namespace otium::config {
namespace {

constexpr const char* timers_variable = "OTIUM_TIMERS";
constexpr Duration min_timer = 1ms;
constexpr Duration max_timer = 24h;  // A backoff multiplies its timer, and must not overflow.

struct NamedTimer {
  std::string_view name;
  Duration Timers::* member;
};

constexpr auto named_timers = std::to_array<NamedTimer>({
    {"lease", &Timers::lease},
    {"retry_backoff", &Timers::retry_backoff},
    {"poll_interval", &Timers::poll_interval},
    {"health_check_interval", &Timers::health_check_interval},
    {"drain_timeout", &Timers::drain_timeout},
    {"no_answer_interval", &Timers::no_answer_interval},
});

Failure reject_override(std::string_view entry, std::string_view expected) {
  return fail(Fault::invalid, "invalid_config",
              fmt::format("{} has the invalid entry '{}': expected {}", timers_variable, entry, expected));
}

Result<> apply_override(Timers& timers, std::string_view entry) {
  const std::size_t separator = entry.find('=');
  if (separator == std::string_view::npos) return reject_override(entry, "NAME=DURATION, such as lease=2s");

  const auto* timer = std::ranges::find(named_timers, trim(entry.substr(0, separator)), &NamedTimer::name);
  if (timer == named_timers.end()) {
    const auto names = named_timers | std::views::transform(&NamedTimer::name);
    return reject_override(entry, fmt::format("one of the names {}", fmt::join(names, ", ")));
  }
  const std::optional<Duration> duration = parse_duration(trim(entry.substr(separator + 1)));
  if (!duration || *duration < min_timer || *duration > max_timer) {
    return reject_override(entry, fmt::format("a duration from {} to {}, with its unit",
                                              format_duration(min_timer), format_duration(max_timer)));
  }
  timers.*timer->member = *duration;
  return {};
}

}  // namespace

Result<Timers> override_timers(Timers timers, std::string_view overrides) {
  for (const auto entry : std::views::split(overrides, ','))
    TRY(apply_override(timers, std::string_view(entry)));
  return timers;
}

Result<Timers> override_timers_from_environment(Timers timers) {
  return override_timers(timers, environment_value(timers_variable));
}

}  // namespace otium::config
