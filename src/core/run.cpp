#include "core/run.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/lists/task_list.h"

namespace otium::core {
namespace {

constexpr auto run_status_names = std::to_array<std::string_view>(
    {"running", "held", "parked", "succeeded", "partial", "failed", "cancelled", "expired"});

Json collect_outputs(const std::vector<Task>& elements) {
  Json::Array outputs;
  outputs.reserve(elements.size());
  for (const Task& element : elements) {
    outputs.push_back(element.status == StepStatus::succeeded ? element.last->output : Json());
  }
  return outputs;
}

void set_submission(Progress& progress, Task& task, Submission submission) {
  const Submission before = std::exchange(task.submission, submission);
  progress.submitted_tasks += int{submission != Submission::none} - int{before != Submission::none};
  progress.submitted_calls += int{submission == Submission::own} - int{before == Submission::own};
}

void restore_budget(Task& task, const Json& stored) {
  if (stored.is_null()) return;
  task.budget = parse_call_budget(stored);
  if (task.budget.is_reserved) task.least_cost = task.budget.max_cost;
}

void apply_extra_charge(Progress& progress, Task& task, const Entry& entry) {
  if (entry.reason == Reason::timed_out) ++task.history.timeout_count;
  if (entry.reason != Reason::output_limit) return;
  set_submission(progress, task, Submission::none);
  task.history.truncated_output_tokens = static_cast<std::int32_t>(
      std::clamp<std::int64_t>(entry.attempt->usage.output_tokens, min_output_limit, default_output_limit));
}

// The task's `last` stays, since its next request may quote that rejection.
void apply_handover(Progress& progress, Task& task, const Entry& entry) {
  if (entry.reason == Reason::deferred) {
    progress.is_deferred = true;
    return;
  }
  if (entry.status == StepStatus::running) {
    progress.submitted_elements_end = std::max(progress.submitted_elements_end, entry.task.element + 1);
    restore_budget(task, entry.output);
    return set_submission(progress, task,
                          entry.reason == Reason::submitted ? Submission::own : Submission::equal);
  }
  set_submission(progress, task, Submission::none);
  if (entry.reason == Reason::request_changed) return;
  const int unanswered =
      entry.reason == Reason::withdrawn ? most_unanswered_batches : task.unanswered_batches + 1;
  task.unanswered_batches = static_cast<std::uint8_t>(std::min(unanswered, most_unanswered_batches));
}

}  // namespace

std::string_view name_of(RunStatus status) { return run_status_names.at(static_cast<std::size_t>(status)); }

std::string_view name_of(Outcome outcome) {
  constexpr std::array names{"none",         "completed",        "node_failed",       "invalid_input",
                             "cancelled",    "budget_exhausted", "deadline_exceeded", "cost_limit",
                             "store_damaged"};
  return names.at(static_cast<std::size_t>(outcome));
}

std::optional<RunStatus> parse_run_status(std::string_view name) {
  const auto* found = std::ranges::find(run_status_names, name);
  if (found == run_status_names.end()) return std::nullopt;
  return static_cast<RunStatus>(found - run_status_names.begin());
}

Duration RunState::parked_time(Instant now) const {
  return parked_for +
         (status == RunStatus::parked ? std::max(now - since, Duration::zero()) : Duration::zero());
}

void Run::prepare(const Terms& terms) {
  results.resize(terms.plan->steps.size());
  progress.resize(terms.plan->steps.size());
}

std::optional<Id> Run::wanted_page(int step) const {
  const std::shared_ptr<TaskList>& list = progress_of(step).list;
  return list && list->feed() && !has_ended(result(step).status) ? list->feed()->wanted_page() : std::nullopt;
}

bool Run::needs_output_page() const {
  for (int step = 0; is_set_run && step < std::ssize(progress); ++step) {
    if (wanted_page(step)) return true;
  }
  return false;
}

bool Run::waits_for_shortcut() const {
  for (std::size_t step = 0; step < progress.size(); ++step) {
    if (progress[step].is_deferred && results[step].status == StepStatus::pending) return true;
  }
  return false;
}

const Task& Run::task(TaskId id) const {
  const Progress& step = progress_of(id.step);
  return id.is_element() ? step.elements.at(static_cast<std::size_t>(id.element)) : step.whole;
}

Task& Run::task(TaskId id) { return const_cast<Task&>(std::as_const(*this).task(id)); }

expr::Scope Run::scope(const Terms& terms, TaskId id) const {
  return {.input = input,
          .steps = results,
          .assets = *terms.assets,
          .each_value = id.is_element() ? &task(id).each : nullptr,
          .each_index = std::max(id.element, 0)};
}

bool Run::is_submitted(TaskId id) const {
  return !has_ended(result(id.step).status) && id.element < std::ssize(progress_of(id.step).elements) &&
         task(id).submission != Submission::none;
}

bool Run::has_begun(TaskId id) const {
  return result(id.step).status != StepStatus::pending && id.element < progress_of(id.step).next_element;
}

void Run::apply(const Terms& terms, const std::shared_ptr<const Entry>& entry) {
  next_sequence = entry->sequence + 1;
  std::vector<Task>& elements = progress_of(entry->task.step).elements;
  if (entry->task.element >= std::ssize(elements))
    elements.resize(static_cast<std::size_t>(entry->task.element) + 1);

  Task& moved = task(entry->task);
  if (entry->is_handover()) return apply_handover(progress_of(entry->task.step), moved, *entry);
  if (entry->is_extra_charge()) return apply_extra_charge(progress_of(entry->task.step), moved, *entry);
  set_submission(progress_of(entry->task.step), moved, Submission::none);
  moved.history.timeout_count = 0;
  moved.unanswered_batches = 0;
  moved.status = entry->status == StepStatus::ready ? StepStatus::pending : entry->status;
  moved.last = entry;
  if (entry->attempt) moved.attempts = entry->attempt->number;
  if (entry->task.is_element() || entry->status == StepStatus::ready) return;

  StepResult& step = result(entry->task.step);
  step.status = entry->status;
  step.reason = entry->reason;
  step.is_optional = terms.step(entry->task.step).is_optional && entry->reason != Reason::invalid_input;
  if (entry->status != StepStatus::succeeded || terms.is_ordinary()) return;
  step.output = terms.step(entry->task.step).gives_list() ? collect_outputs(elements) : entry->output;
  for (const Task& element : elements) {
    if (element.status == StepStatus::failed) progress_of(entry->task.step).left_out.push_back(element.last);
  }
  moved.last = nullptr;
}

Instant Run::park_deadline(const Terms& terms, int step) const {
  if (result(step).status != StepStatus::parked) return never;
  return task({step}).last->at + terms.step(step).timeout;
}

Instant Run::next_deadline(const Terms& terms) const {
  if (awaits_last_answers) return never;
  Instant next = std::min(terms.expires_at, abandon_at);
  for (int step = 0; step < terms.step_count(); ++step) next = std::min(next, park_deadline(terms, step));
  return next;
}

}  // namespace otium::core
