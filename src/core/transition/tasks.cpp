#include <algorithm>

#include "base/result.h"
#include "core/lists/task_list.h"
#include "core/pricing.h"
#include "core/reuse.h"
#include "core/transition/transition.h"

namespace otium::core {

// Recording -------------------------------------------------------------------------------------------------

void Transition::record(Entry entry) {
  const bool is_too_large = entry.reason == Reason::context_overflow && entry.task.is_element() &&
                            terms_.step(entry.task.step).repeat == plan::Repeat::reduce;
  if (is_too_large && plan::Reduction::can_halve(run_.task(entry.task).each))
    entry.status = StepStatus::skipped;
  entry.run = run_.id;
  entry.sequence = run_.next_sequence;
  entry.at = now_;
  entry.leaves_park = run_.task(entry.task).status == StepStatus::parked;
  run_.apply(terms_, effects_.entries.emplace_back(std::make_shared<const Entry>(std::move(entry))));
}

void Transition::record(TaskId task, plan::Obstacle obstacle) {
  record({.task = task,
          .status = obstacle.status,
          .reason = obstacle.reason,
          .detail = std::move(obstacle.detail)});
}

void Transition::record_attempt(Entry entry) {
  const TaskId task = entry.task;
  record(std::move(entry));
  if (task.is_element() && has_ended(run_.task(task).status)) end_element(task);
}

// Attempts --------------------------------------------------------------------------------------------------

void Transition::withdraw(TaskId task) {
  promise(run_.task(task), {});
  run_.task(task).budget = {};
  run_.task(task).status = StepStatus::pending;
  --run_.active_tasks;
}

Entry Transition::begin_attempt_entry(TaskId task, Instant sent_at) const {
  ensure(run_.task(task).status == StepStatus::running, "only a call in flight is answered");
  return {.task = task,
          .attempt = Attempt{.number = run_.task(task).attempts + 1,
                             .product = std::string(product_of(terms_, run_, task)),
                             .ready_at = run_.task(task).ready_at,
                             .sent_at = sent_at}};
}

Entry Transition::conclude_attempt(TaskId task, Instant sent_at, Money cost) {
  Entry entry = begin_attempt_entry(task, sent_at);
  const Money top_up = run_.task(task).budget.top_up;
  withdraw(task);
  run_.task(task).least_cost = {};
  charge(*entry.attempt, cost);
  release_top_up(top_up, cost);
  return entry;
}

void Transition::fail_call(TaskId task, Refusal refusal, Instant sent_at) {
  Entry entry = conclude_attempt(task, sent_at, {});
  entry.status = StepStatus::failed;
  entry.reason = refusal.reason;
  entry.attempt->http_status = refusal.http_status;
  entry.detail = std::move(refusal.detail);
  entry.response = std::move(refusal.response);
  record_attempt(std::move(entry));
}

// A rejection fails the task only when no other answer follows it and the policy allows no other try.
void Transition::record_answer(Entry entry, bool is_last) {
  const int most_attempts = terms_.step(entry.task.step).policy.max_attempts();
  if (entry.status == StepStatus::failed && (!is_last || entry.attempt->number < most_attempts)) {
    entry.status = StepStatus::ready;
    if (is_last) run_.unfunded.push_back(entry.task);
  }
  record_attempt(std::move(entry));
}

// Provider batches ------------------------------------------------------------------------------------------

// A run that was loaded only to be stopped, or with no memory to spare, would not begin them otherwise.
void Transition::begin_submitted_tasks(int step) {
  const Progress& progress = run_.progress_of(step);
  if (!is_open(step) || progress.submitted_tasks == 0) return;
  if (run_.result(step).status == StepStatus::pending) return begin_step(step);
  if (progress.next_element < progress.submitted_elements_end) begin_elements(step);
}

// Makes a submitted task a call in flight. False if it has ended meanwhile.
bool Transition::take_back(TaskId id, Instant sent_at) {
  if (!run_.is_submitted(id)) return false;
  ensure(run_.has_begun(id), "a task is recalled before it is collected");
  run_.task(id).status = StepStatus::running;
  run_.task(id).ready_at = sent_at;
  ++run_.active_tasks;
  if (id.is_element()) run_.progress_of(id.step).window_bytes += window_bytes_of(id);
  return true;
}

bool Transition::has_any(int Progress::* count) const {
  for (int step = 0; step < terms_.step_count(); ++step) {
    if (run_.progress_of(step).*count > 0 && is_open(step)) return true;
  }
  return false;
}

void Transition::withdraw_ready_tasks(int step) {
  for (TaskId id{step}; id.element < std::ssize(run_.progress_of(step).elements); ++id.element) {
    if (run_.task(id).status == StepStatus::ready) withdraw(id);
  }
}

// Reuse -----------------------------------------------------------------------------------------------------

void Transition::identify_request(TaskId id) {
  const plan::Step& step = terms_.step(id.step);
  const std::optional<Digest> digest = digest_of_task(terms_, run_, id);
  if (!digest) return;
  const bool has_copies =
      id.is_element() && (step.reuse != plan::Reuse::any || step.repeat == plan::Repeat::samples);
  run_.task(id).request = {*digest, has_copies ? run_.progress_of(id.step).requests_seen[*digest]++ : 0};
}

std::optional<AnswerLabel> Transition::label_for(TaskId id, AnswererId answerer,
                                                 Answer::Ending ending) const {
  const Task& task = run_.task(id);
  if (!task.request) return std::nullopt;
  return AnswerLabel{.request = *task.request,
                     .answerer = answerer,
                     .step = terms_.step(id.step).request_digest,
                     .round = task.last && task.last->label ? task.last->label->round : terms_.reuse.set,
                     .ending = ending};
}

void Transition::make_free(TaskId task, Attempt& attempt) {
  run_.task(task).attempts = attempt.number - 1;  // which decides the product
  attempt.product = product_of(terms_, run_, task);
  attempt.saved = actual_cost(terms_, run_, task, attempt.usage);
  attempt.cost = {};
  attempt.ready_at = attempt.sent_at = now_;
}

}  // namespace otium::core
