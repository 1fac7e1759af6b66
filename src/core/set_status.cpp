#include "core/set_status.h"

namespace otium::core {

std::int64_t RunCounts::with(RunStatus status) const {
  std::int64_t total = 0;
  for (const auto& [key, count] : runs) total += key.first == status ? count : 0;
  return total;
}

std::int64_t RunCounts::ended() const {
  std::int64_t total = 0;
  for (const auto& [key, count] : runs) total += has_ended(key.first) ? count : 0;
  return total;
}

StatusAndOutcome final_status_of_set(RunCounts items, std::optional<StatusAndOutcome> set_run,
                                     std::optional<Outcome> cancelled_for) {
  if (cancelled_for == Outcome::store_damaged) return {RunStatus::failed, Outcome::store_damaged};
  if (cancelled_for || items.with(RunStatus::cancelled) == items.ended()) {
    return {RunStatus::cancelled, cancelled_for.value_or(Outcome::cancelled)};
  }
  const bool delivered_some = items.with(RunStatus::succeeded) + items.with(RunStatus::partial) > 0;
  if (set_run) ++items.runs[*set_run];
  for (const Outcome clock : {Outcome::budget_exhausted, Outcome::deadline_exceeded}) {
    if (items.runs[{RunStatus::expired, clock}] > 0) return {RunStatus::expired, clock};
  }
  if (items.with(RunStatus::succeeded) == items.ended()) return {RunStatus::succeeded, Outcome::completed};

  const RunStatus status = delivered_some ? RunStatus::partial : RunStatus::failed;
  if (items.with(RunStatus::partial) + items.runs[{RunStatus::failed, Outcome::node_failed}] > 0) {
    return {status, Outcome::node_failed};
  }
  return {status, items.with(RunStatus::failed) > 0 ? Outcome::invalid_input : Outcome::cancelled};
}

}  // namespace otium::core
