#include "core/advance.h"

#include <algorithm>

#include "core/attempt.h"
#include "core/lists/task_list.h"
#include "core/pricing.h"
#include "core/transition/transition.h"

namespace otium::core {

void Transition::on(Woken /*event*/) {}

void Transition::on(Answered event) {
  const bool may_retry = run_.task(event.task).budget.is_output_limit_reduced;
  const Money cost = actual_cost(terms_, run_, event.task, event.answer.usage, event.answer.tariff);
  Entry entry = conclude_attempt(event.task, event.sent_at, cost);
  entry.attempt->model = std::move(event.answer.model);
  entry.attempt->usage = event.answer.usage;
  if (event.answer.tariff.is_batch)
    entry.attempt->saved = actual_cost(terms_, run_, event.task, event.answer.usage) - entry.attempt->cost;
  if (!event.answer.tariff.is_batch && run_.task(event.task).has_batch_price) {
    const Money batch_cost = actual_cost(terms_, run_, event.task, event.answer.usage, {.is_batch = true});
    entry.attempt->direct_extra_cost = std::max(entry.attempt->cost - batch_cost, Money{});
  }
  if (may_retry && event.answer.is_truncated()) return retry_with_larger_output_limit(std::move(entry));

  entry.label = label_for(event.task, event.answer.answerer, event.answer.ending);
  if (entry.label) entry.label->names_model = event.answer.names_model;
  judge(terms_, run_, std::move(event.answer), entry);
  record_answer(std::move(entry), /*is_last=*/true);
}

void Transition::on(Reused event) {
  if (event.answers.empty() && terms_.step(event.task.step).kind != plan::StepKind::external) return;
  withdraw(event.task);
  if (event.answers.empty()) return park(event.task);
  for (Entry& entry : event.answers) {
    if (!event.task.is_element()) run_.reused_answers.push_back(entry.label->origin);
    if (entry.attempt) make_free(event.task, *entry.attempt);
    const bool is_last = &entry == &event.answers.back();
    record_answer(std::move(entry), is_last);
  }
}

void Transition::on(Refused event) {
  if (!retry_with_smaller_output_limit(event.task, event.refusal))
    fail_call(event.task, std::move(event.refusal), event.sent_at);
}

void Transition::on(Returned event) { run_.task(event.task).status = StepStatus::ready; }

void Transition::on(Resumed event) {
  if (run_.result(event.step).status != StepStatus::parked) return;
  if (now_ >= std::min(run_.park_deadline(terms_, event.step), terms_.expires_at)) return;
  const TaskId task{event.step};
  identify_request(task);
  Entry entry{.task = task, .output = std::move(event.output), .label = label_for(task)};
  if (entry.output.is_string()) entry.text = entry.output.dump();
  record(std::move(entry));
}

void Transition::on(Supplied event) {
  if (!run_.wanted_page(event.step)) return;
  run_.progress_of(event.step).list->feed()->supply(std::move(event.page));
  begin_submitted_tasks(event.step);
}

void Transition::on(Cancelled event) {
  state_.cancelling = true;
  run_.cancel_reason = event.reason;
}

void Transition::on(Funded event) {
  state_.reserved += event.amount;
  state_.started = true;
  set_status(RunStatus::running);
}

void Transition::on(Submitted event) {
  const TaskId id = event.task;
  run_.task(id).status = StepStatus::pending;
  --run_.active_tasks;
  if (id.is_element()) run_.progress_of(id.step).window_bytes -= window_bytes_of(id);
  const Reason reason = event.submission == Submission::own ? Reason::submitted : Reason::equal_submitted;
  const CallBudget& budget = run_.task(id).budget;
  record({.task = id,
          .status = StepStatus::running,
          .reason = reason,
          .output = budget.max_cost == Money{} ? Json() : serialize_call_budget(budget)});
}

void Transition::on(Recalled event) { begin_submitted_tasks(event.step); }

void Transition::on(Collected event) {
  const TaskId id = event.task;
  if (!take_back(id, event.sent_at)) return;
  if (auto* answer = std::get_if<Answer>(&event.outcome))
    return on(Answered{id, std::move(*answer), event.sent_at});
  if (auto* refusal = std::get_if<Refusal>(&event.outcome))
    return on(Refused{id, std::move(*refusal), event.sent_at});
  withdraw(id);
  const Unanswered& unanswered = std::get<Unanswered>(event.outcome);
  const Reason reason = unanswered.is_request_changed ? Reason::request_changed : Reason::unanswered;
  record({.task = id,
          .status = StepStatus::ready,
          .reason = unanswered.is_withdrawn ? Reason::withdrawn : reason});
  run_.unfunded.push_back(id);
}

void Transition::on(Decided event) { run_.progress_of(event.step).decision = std::move(event.decision); }

Effects Transition::settle() && {
  if (!run_.input_problem.empty()) fail_input();
  // Setting the clock back does not revive a run that has stopped some of its steps.
  const bool expired = now_ >= terms_.expires_at || (run_.awaits_last_answers && !state_.cancelling);
  const bool timed_out = time_out_parks();
  // After a restart both clocks may be overdue. A park that timed out first decides what follows it.
  const bool may_go_on = expired ? timed_out : !run_.waits_for_memory;
  if (state_.started && !state_.cancelling && may_go_on) decide_steps();

  if (state_.cancelling) {
    run_.abandon_at = std::min(run_.abandon_at, now_ + cancel_grace);
    stop_steps(run_.cancel_reason, /*wait_for_calls=*/!expired && now_ < run_.abandon_at);
  } else if (expired) {
    stop_steps(expiry_reason(), /*wait_for_calls=*/false);
  } else {
    offer_tasks();
  }
  update_status();
  return std::move(effects_);
}

Effects advance(const Terms& terms, Run& run, Event event, Instant now) {
  if (has_ended(run.state.status)) return {};
  Transition transition(terms, run, now);
  std::visit([&](auto& happened) { transition.on(std::move(happened)); }, event);
  return std::move(transition).settle();
}

}  // namespace otium::core
