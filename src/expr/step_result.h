#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/json.h"

namespace otium {

// These numbers are stored: add to the end, never reorder.
enum class StepStatus : std::uint8_t {
  pending,
  ready,
  running,
  parked,
  succeeded,
  failed,
  skipped,
  cancelled
};

enum class Reason : std::uint8_t {
  none,
  ok,
  guard_false,
  upstream_skipped,
  upstream_failed,
  missing_binding,
  missing_asset_key,
  too_many_elements,
  invalid_input,
  invalid_output,
  context_overflow,
  backend_refused,
  backend_error,
  tool_refused,
  external_timeout,
  cancelled,
  budget_exhausted,
  deadline_exceeded,
  cost_limit,
  // Only in the journal, where a task goes to a provider's batch or comes back without an answer.
  submitted,
  equal_submitted,  // it waits for the answer to an equal request
  unanswered,
  withdrawn,  // and it is to be sent directly
  deferred,   // also only in the journal: it waits for its step's shortcut to decide
  learned,    // it succeeded by that shortcut, without a call
  // Only in the journal: the charge for a call that was billed without using up an attempt.
  timed_out,
  interrupted,   // Its connection broke, or its response was unreadable.
  output_limit,  // An output limit that the cost limit had reduced truncated its answer.
  canary,
  // Only in the journal: a provider's batch rejected its request, which goes to the next in another form.
  request_changed,
};

// What an ended step means for the steps after it.
enum class Disposition : std::uint8_t { ok, pruned, degraded };

std::string_view name_of(StepStatus status);
std::string_view name_of(Reason reason);
std::string_view name_of(Disposition disposition);
std::optional<Reason> parse_reason(std::string_view name);

constexpr bool has_ended(StepStatus status) { return status >= StepStatus::succeeded; }

struct StepResult {
  StepStatus status = StepStatus::pending;
  Reason reason = Reason::none;
  Json output;               // of a step that succeeded
  bool is_optional = false;  // its failure counts as a skip

  Disposition disposition() const;
};

}  // namespace otium
