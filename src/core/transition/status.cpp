#include <algorithm>
#include <ranges>

#include "core/transition/transition.h"

namespace otium::core {

// Clocks ----------------------------------------------------------------------------------------------------

bool Transition::time_out_parks() {
  const std::size_t before = effects_.entries.size();
  for (int step = 0; step < terms_.step_count(); ++step) {
    const Instant deadline = run_.park_deadline(terms_, step);
    if (deadline > now_ || deadline >= terms_.expires_at) continue;
    const plan::Step& parked = terms_.step(step);
    record({step}, {parked.skip_on_timeout ? StepStatus::skipped : StepStatus::failed,
                    Reason::external_timeout, "nobody answered within " + format_duration(parked.timeout)});
  }
  return effects_.entries.size() > before;
}

// The budget is as long as the wall clock, so only a run that was parked has any left at expiry.
Reason Transition::expiry_reason() const {
  const bool was_parked = state_.status == RunStatus::parked || state_.parked_for > Duration::zero();
  return was_parked ? Reason::deadline_exceeded : Reason::budget_exhausted;
}

bool Transition::has_call_in_flight(int step) const {
  const Progress& progress = run_.progress_of(step);
  return progress.whole.status == StepStatus::running ||
         std::ranges::contains(progress.elements, StepStatus::running, &Task::status);
}

void Transition::stop_steps(Reason reason, bool wait_for_calls) {
  run_.unfunded.clear();
  run_.awaits_last_answers = has_any(&Progress::submitted_calls);
  for (int step = 0; step < terms_.step_count(); ++step) {
    if (!is_open(step)) continue;
    if (run_.awaits_last_answers) withdraw_ready_tasks(step);
    if (run_.progress_of(step).submitted_calls > 0) continue;
    if ((wait_for_calls || run_.awaits_last_answers) && has_call_in_flight(step)) continue;
    abandon_calls(step);
    record({step}, {StepStatus::cancelled, reason});
  }
}

// The run's own status --------------------------------------------------------------------------------------

void Transition::set_status(RunStatus status) {
  if (status == state_.status) return;
  state_.parked_for = state_.parked_time(std::min(now_, terms_.expires_at));
  state_.status = status;
  state_.needs = {};
  if (status == RunStatus::parked || has_ended(status)) state_.since = now_;
}

void Transition::update_status() {
  bool open = false;
  for (int step = 0; step < terms_.step_count() && !open; ++step) open = is_open(step);
  if (!open) return end();
  if (!state_.started) return;
  if (run_.waits_for_memory) {
    const bool has_park = std::ranges::contains(run_.results, StepStatus::parked, &StepResult::status);
    if (state_.status == RunStatus::parked && !has_park) set_status(RunStatus::running);
    return;
  }
  if (run_.unfunded.empty()) {
    const bool has_work = run_.active_tasks > 0 || run_.needs_output_page() || run_.waits_for_shortcut() ||
                          has_any(&Progress::submitted_tasks);
    return set_status(has_work ? RunStatus::running : RunStatus::parked);
  }
  set_status(RunStatus::held);
  // Held runs that each kept a part of the money could wait for one another for ever.
  state_.reserved = std::min(state_.reserved, run_.promised);
  state_.needs = compute_shortfall();
}

// The one way that a run ends.
void Transition::end() {
  const auto [status, outcome] = verdict_on_steps();
  set_status(status);
  state_.outcome = outcome;
  state_.reserved = {};
}

std::pair<RunStatus, Outcome> Transition::verdict_on_steps() const {
  if (!run_.input_problem.empty()) return {RunStatus::failed, Outcome::invalid_input};
  const auto any = [&](auto member, auto value) {
    return std::ranges::any_of(std::views::iota(0, terms_.step_count()), [&](int step) {
      return run_.result(step).*member == value && !terms_.step(step).is_helper;
    });
  };
  if (any(&StepResult::reason, Reason::cancelled)) return {RunStatus::cancelled, Outcome::cancelled};
  if (any(&StepResult::reason, Reason::cost_limit)) return {RunStatus::cancelled, Outcome::cost_limit};
  if (any(&StepResult::reason, Reason::budget_exhausted))
    return {RunStatus::expired, Outcome::budget_exhausted};
  if (any(&StepResult::reason, Reason::deadline_exceeded))
    return {RunStatus::expired, Outcome::deadline_exceeded};
  const bool has_failure = std::ranges::any_of(std::views::iota(0, terms_.step_count()), [&](int step) {
    const plan::Step& planned = terms_.step(step);
    return run_.result(step).status == StepStatus::failed && !planned.is_helper && !planned.is_optional;
  });
  if (!has_failure) return {RunStatus::succeeded, Outcome::completed};
  return {any(&StepResult::status, StepStatus::succeeded) ? RunStatus::partial : RunStatus::failed,
          Outcome::node_failed};
}

}  // namespace otium::core
