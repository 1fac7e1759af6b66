// Reservations, and the charges for calls that were billed without producing an attempt.

#include <algorithm>
#include <array>

#include "base/text.h"
#include "core/pricing.h"
#include "core/transition/transition.h"

namespace otium::core {
namespace {

// The limit may exceed the model's maximum, its context window or its tokens per minute.
bool may_be_caused_by_output_limit(const Refusal& refusal) {
  if (refusal.reason == Reason::context_overflow) return true;
  const std::string detail = to_lower(refusal.detail);
  const auto is_mentioned = [&](std::string_view phrase) { return detail.contains(phrase); };
  return std::ranges::any_of(
      std::array{"max_tokens", "max_completion_tokens", "max_output_tokens", "request too large"},
      is_mentioned);
}

}  // namespace

void Transition::on(Budgeted event) {
  Task& task = run_.task(event.task);
  task.budget = event.budget;
  state_.reserved += event.budget.top_up;
  if (event.budget.is_reserved) promise(task, event.budget.max_cost);
}

void Transition::on(Defunded event) {
  withdraw(event.task);
  run_.task(event.task).least_cost = event.required;
  run_.unfunded.push_back(event.task);
  state_.reserved = std::min(state_.reserved, run_.promised);
}

void Transition::on(Billed event) {
  Task& task = run_.task(event.task);
  Entry entry = begin_attempt_entry(event.task, event.sent_at);
  entry.attempt->usage = event.usage;
  entry.attempt->http_status = 0;
  charge(*entry.attempt, event.cost);
  task.budget.max_cost -= std::min(task.budget.max_cost, event.cost);
  task.budget.top_up -= std::min(task.budget.top_up, event.cost);
  task.budget.is_charged = true;
  promise(task, std::max(task.promised - event.cost, Money{}));

  entry.status = StepStatus::ready;
  entry.reason = event.reason;
  record(std::move(entry));
  if (task.history.timeout_count < max_timeout_count) return;
  fail_call(
      event.task,
      {.reason = Reason::backend_error,
       .detail = "the call timed out twice; raise the pool's `timeout`, or lower the step's max_tokens"},
      event.sent_at);
}

void Transition::charge(Attempt& attempt, Money cost) {
  attempt.cost = cost;
  state_.cost += cost;
  state_.reserved -= std::min(state_.reserved, cost);
}

// Returns to the account the part of a call's `top_up` that its `cost` did not use.
void Transition::release_top_up(Money top_up, Money cost) {
  const Money unpromised = std::max(state_.reserved - run_.promised, Money{});
  state_.reserved -= std::clamp(top_up - cost, Money{}, unpromised);
}

// `entry` has the charge for an answer that a reduced output limit truncated. It uses up no attempt.
void Transition::retry_with_larger_output_limit(Entry entry) {
  entry.status = StepStatus::ready;
  entry.reason = Reason::output_limit;
  run_.unfunded.push_back(entry.task);
  record(std::move(entry));
}

// Returns false when a smaller output limit cannot make the server accept the request.
bool Transition::retry_with_smaller_output_limit(TaskId id, const Refusal& refusal) {
  Task& task = run_.task(id);
  const CallBudget budget = task.budget;
  if (budget.is_charged || budget.output_limit / 2 < min_output_limit ||
      !may_be_caused_by_output_limit(refusal))
    return false;
  task.history.rejected_output_limit = budget.output_limit;
  withdraw(id);
  release_top_up(budget.top_up, {});
  if (task.submission != Submission::none)
    record({.task = id, .status = StepStatus::ready, .reason = Reason::request_changed});
  run_.unfunded.push_back(id);
  return true;
}

// Calls that are still in flight when their step is stopped may be billed.
void Transition::abandon_calls(int step) {
  for (TaskId id{step}; id.element < std::ssize(run_.progress_of(step).elements); ++id.element) {
    const Task& task = run_.task(id);
    if (task.status == StepStatus::running) effects_.abandoned_cost += task.budget.max_cost;
  }
}

void Transition::promise(Task& task, Money cost) {
  run_.promised += cost - task.promised;
  task.promised = cost;
}

void Transition::offer_tasks() {
  std::erase_if(run_.unfunded, [&](TaskId id) {
    const Money cost = expected_cost(terms_, run_, id);
    if (cost > Money{} && run_.promised + cost > state_.reserved) return false;
    promise(run_.task(id), cost);
    ++run_.active_tasks;
    ++run_.task(id).times_readied;
    run_.task(id).status = StepStatus::ready;
    run_.task(id).ready_at = now_;
    effects_.ready.push_back(id);
    return true;
  });
}

// A held run waits for the p95 cost of its remaining work, and at least for the cost of any one unfunded
// call.
Money Transition::compute_shortfall() const {
  Money required = remaining_cost(terms_, run_);
  for (const TaskId id : run_.unfunded)
    required = std::max(required, run_.promised + expected_cost(terms_, run_, id));
  return required - state_.reserved;
}

}  // namespace otium::core
