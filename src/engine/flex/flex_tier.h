#pragma once

#include <optional>
#include <string>

#include "backend/dialect.h"
#include "engine/lanes.h"

// A pool with `flex` requests the provider's flex service tier. When that has no capacity, the call is
// retried after a delay, and no request is blamed. The lane changes to the standard tier only if flex still
// fails when the remaining time is needed to meet the run set's deadline.
namespace otium::engine {

// Whether a call with this `body` on `route` requests the flex tier. A body's own `service_tier` has
// priority.
bool should_request_flex(const Route& route, plan::Endpoint endpoint, const Json& body);

// Returns the latest time at which the run set's remaining calls can start at the standard tier.
Instant get_flex_deadline(const config::Config& config, const config::Pool& pool, const ResidentSet& set);

struct FailedFlexCall {
  const backend::CallFailure& failure;
  std::int64_t throttle_round = 0;  // Of the route's throttle, when the call was sent.
  Duration time_to_deadline{};      // Until `get_flex_deadline`; negative after it.
  Duration retry_backoff{};         // `config::Timers::retry_backoff`
};

// Returns the delay after which the task is queued again without blame, or nullopt if the failure does not
// mean that flex has no capacity. May throttle `route` or change its tier. `now` is on the dispatcher's
// monotonic clock.
std::optional<Duration> handle_flex_failure(Route& route, const FailedFlexCall& call, Instant now);

// Returns the detail of the hold for a task that waits after `failure`.
std::string describe_flex_wait(const backend::CallFailure& failure);

}  // namespace otium::engine
