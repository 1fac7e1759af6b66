#include "engine/flex/flex_tier.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/log.h"
#include "engine/batches/direct_plan.h"

namespace otium::engine {
namespace {

constexpr int min_failures_to_throttle = 3;
constexpr int backoff_multiplier = 4;

bool may_be_timeout(const backend::CallFailure& failure) {
  return failure.kind == backend::CallFailure::Kind::unexplained &&
         (failure.status == 0 || failure.status == 408 || failure.status == 504);
}

void change_to_standard_tier(Route& route) {
  if (std::exchange(route.has_left_flex, true)) return;
  route.reset_throttle();
  log::warn(
      fmt::format("the flex tier of {} has no capacity; the remaining calls use the standard tier, at the "
                  "full price, to meet the deadline",
                  route.model),
      {{"pool", route.pool->settings().name}});
}

}  // namespace

bool should_request_flex(const Route& route, plan::Endpoint endpoint, const Json& body) {
  const config::Pool& pool = route.pool->settings();
  return pool.flex && pool.dialect->supports_flex() && !route.has_left_flex && !body.find("service_tier") &&
         (endpoint == plan::Endpoint::chat || endpoint == plan::Endpoint::responses);
}

// A flex call that is sent just before the deadline may still run until its timeout.
Instant get_flex_deadline(const config::Config& config, const config::Pool& pool, const ResidentSet& set) {
  const Duration window = set.row().expires_at - set.row().created_at;
  const Duration needed = time_of_direct_calls(config, pool, *set.open, set.count_open_runs());
  const Duration reserve = std::max(reserve_for(std::min(needed, window), window), window / 12);
  const Duration timeout = backend::extend_timeout(pool.timeout, backend::flex_timeout);
  return set.row().expires_at - reserve - std::min(timeout, window / 4);
}

std::optional<Duration> handle_flex_failure(Route& route, const FailedFlexCall& call, Instant now) {
  const backend::CallFailure& failure = call.failure;
  if (call.time_to_deadline <= Duration::zero() && (failure.is_busy() || may_be_timeout(failure)))
    change_to_standard_tier(route);
  if (!failure.is_busy()) return std::nullopt;
  if (route.has_left_flex) return Duration::zero();

  // Flex rejects a share of the calls at any concurrency, so the lane is throttled only while most calls
  // fail. Each answer decrements `route.failures`.
  const Duration retry_after = std::min({failure.retry_after, longest_retry_after, call.time_to_deadline});
  const int max_failure_count = min_failures_to_throttle + static_cast<int>(route.in_flight / 2);
  route.failures = std::min(route.failures + 1, max_failure_count);
  if (route.failures == max_failure_count) {
    route.throttle.note_busy(call.throttle_round, route.in_flight + 1, retry_after, now);
    route.slowed_at = now;
    route.slowed_by = describe_flex_wait(failure);
  }
  return std::max(retry_after, backoff_multiplier * call.retry_backoff);
}

std::string describe_flex_wait(const backend::CallFailure& failure) {
  return fmt::format("waiting for flex capacity: {}", failure.cause);
}

}  // namespace otium::engine
