#pragma once

#include <cstdint>

#include "base/json.h"
#include "base/money.h"

namespace otium::core {

// Bounds on the output limit that is added, under a cost limit, to a request that states none.
inline constexpr std::int32_t default_output_limit = 8192;
inline constexpr std::int32_t min_output_limit = 32;

// A call that timed out may have been billed, so it is sent at most this many times.
inline constexpr int max_timeout_count = 2;

// What a task's next call is allowed to use under a cost limit, a balance or a monthly limit.
struct CallBudget {
  Money max_cost;                        // The worst case of the call. Zero when no limit applies.
  Money top_up;                          // Added to the run's reservation for this call alone.
  std::int32_t output_limit = 0;         // Added to the request. Zero when it states its own.
  bool is_reserved = false;              // The run's reservation covers `max_cost`.
  bool is_output_limit_reduced = false;  // An answer that it truncates is requested again.
  bool is_charged = false;               // Part of `max_cost` is spent, so another call needs a new budget.
};

// The journal keeps the budget of a call that is in a provider's batch in this form.
Json serialize_call_budget(const CallBudget& budget);
CallBudget parse_call_budget(const Json& stored);

// What a task's billed or rejected calls have shown.
struct CallHistory {
  std::int32_t truncated_output_tokens = 0;  // Of an answer that a reduced output limit truncated.
  std::int32_t rejected_output_limit = 0;    // An added output limit that was too large for the model.
  std::uint8_t timeout_count = 0;            // Since its last attempt.
};

}  // namespace otium::core
