#include "expr/step_result.h"

#include <algorithm>
#include <array>

namespace otium {
namespace {

constexpr auto reason_names = std::to_array<std::string_view>({"none",
                                                               "ok",
                                                               "guard_false",
                                                               "upstream_skipped",
                                                               "upstream_failed",
                                                               "missing_binding",
                                                               "missing_asset_key",
                                                               "too_many_elements",
                                                               "invalid_input",
                                                               "invalid_output",
                                                               "context_overflow",
                                                               "backend_refused",
                                                               "backend_error",
                                                               "tool_refused",
                                                               "external_timeout",
                                                               "cancelled",
                                                               "budget_exhausted",
                                                               "deadline_exceeded",
                                                               "cost_limit",
                                                               "submitted",
                                                               "equal_submitted",
                                                               "unanswered",
                                                               "withdrawn",
                                                               "deferred",
                                                               "learned",
                                                               "timed_out",
                                                               "interrupted",
                                                               "output_limit",
                                                               "canary",
                                                               "request_changed"});

}  // namespace

std::string_view name_of(StepStatus status) {
  constexpr std::array names{"pending",   "ready",  "running", "parked",
                             "succeeded", "failed", "skipped", "cancelled"};
  return names.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Reason reason) { return reason_names.at(static_cast<std::size_t>(reason)); }

std::string_view name_of(Disposition disposition) {
  constexpr std::array names{"ok", "pruned", "degraded"};
  return names.at(static_cast<std::size_t>(disposition));
}

std::optional<Reason> parse_reason(std::string_view name) {
  const auto* found = std::ranges::find(reason_names, name);
  if (found == reason_names.end()) return std::nullopt;
  return static_cast<Reason>(found - reason_names.begin());
}

Disposition StepResult::disposition() const {
  if (status == StepStatus::succeeded) return Disposition::ok;
  const bool pruned = (status == StepStatus::skipped && reason != Reason::upstream_failed) ||
                      (status == StepStatus::failed && is_optional);
  return pruned ? Disposition::pruned : Disposition::degraded;
}

}  // namespace otium
