#include "core/lists/task_list.h"

#include <algorithm>

#include <fmt/core.h>

#include "plan/logic.h"

namespace otium::core {
namespace {

plan::Obstacle lost_outputs() {
  return plan::obstacle_for(Reason::missing_binding, "its outputs can no longer be read");
}

}  // namespace

TaskList::TaskList(const plan::Step& step, plan::Elements elements)
    : step_(step), elements_(std::move(elements)), length_(elements_.list.size()) {
  if (step.repeat != plan::Repeat::reduce) return;
  reduction_.emplace(*step.logic->list);
  for (; read_ < length_; ++read_) reduction_->add(elements_.list[read_], elements_.drawn->marks[read_]);
  reduction_->close();
  elements_ = {};
}

TaskList::TaskList(const plan::Step& step, OutputFeed feed)
    : step_(step), elements_{.chunk = step.logic->list->chunk}, feed_(std::move(feed)) {
  if (step.repeat == plan::Repeat::reduce) reduction_.emplace(*step.logic->list);
}

bool TaskList::prepare() {
  if (!feed_) return true;
  const std::optional<std::size_t> length = feed_->length();
  obstacle_ = feed_->is_lost() ? lost_outputs() : plan::check_length(step_, length.value_or(0));
  length_ = obstacle_ ? 0 : length.value_or(0);
  return length || obstacle_;
}

std::size_t TaskList::most_tasks() const {
  return reduction_ ? reduction_->most_calls(length_)
                    : plan::Elements::count_chunks(length_, elements_.chunk);
}

bool TaskList::has_next() const {
  if (obstacle_) return false;
  return reduction_ ? read_ < length_ || reduction_->has_next() : given_ < most_tasks();
}

std::optional<Json> TaskList::next() {
  if (given_ == plan::most_tasks) {
    obstacle_ = plan::obstacle_for(Reason::too_many_elements,
                                   fmt::format("it needs more than {} calls", plan::most_tasks));
    return std::nullopt;
  }
  std::optional<Json> each = reduction_ ? next_of_reduction()
                             : feed_    ? next_of_feed()
                                        : std::make_optional(elements_[given_]);
  if (each) ++given_;
  if (!each && feed_.value().is_lost()) obstacle_ = lost_outputs();
  return each;
}

std::optional<Json> TaskList::next_of_feed() {
  const auto taken = feed_->take(std::clamp<std::size_t>(elements_.chunk, 1, length_ - read_));
  if (!taken) return std::nullopt;
  read_ += taken->size();
  return plan::Elements{*taken, elements_.chunk}[0];
}

std::optional<Json> TaskList::next_of_reduction() {
  while (!reduction_->has_next()) {
    const auto taken = feed_.value().take(1);
    if (!taken) return std::nullopt;
    reduction_->add(taken->front(), feed_->last_mark());
    if (++read_ == length_) reduction_->close();
  }
  return reduction_->next();
}

bool TaskList::begin_round(std::span<const Task> tasks) {
  if (!reduction_ || obstacle_ || (!step_.leaves_out_failures && find_failure(tasks))) return false;
  return reduction_->begin_round([&](int call) -> plan::Reduction::Ending {
    const Task& task = tasks[static_cast<std::size_t>(call)];
    if (task.status == StepStatus::succeeded) return {.output = &task.last->output};
    return {.too_large = is_halved(task.status, task.last->reason) ? &task.each : nullptr};
  });
}

std::optional<plan::Obstacle> TaskList::find_failure(std::span<const Task> tasks) const {
  const std::span<const Task> given = tasks.first(given_);
  const auto failed = std::ranges::find(given, StepStatus::failed, &Task::status);
  if (failed == given.end()) return std::nullopt;
  return plan::Obstacle{StepStatus::failed, failed->last->reason,
                        fmt::format("element {}: {}", failed - given.begin(), failed->last->detail)};
}

std::expected<Json, plan::Obstacle> TaskList::outcome(std::span<const Task> tasks) const {
  if (obstacle_) return std::unexpected(*obstacle_);
  const bool is_grouped = reduction_ && step_.logic->list->group_by;
  if (reduction_ && !is_grouped && length_ == 0)
    return std::unexpected(plan::obstacle_for(Reason::guard_false, "its list is empty"));

  Json output = reduction_ ? reduction_->result() : Json();
  const bool has_some_output = reduction_ && !is_grouped
                                   ? !output.is_null()
                                   : std::ranges::contains(tasks, StepStatus::succeeded, &Task::status);
  std::optional<plan::Obstacle> failure = find_failure(tasks);
  if (failure && !(step_.leaves_out_failures && has_some_output)) return std::unexpected(*std::move(failure));
  return output;
}

void restore_elements(const Terms& terms, Run& run, int step) {
  if (!terms.step(step).has_elements()) return;
  auto elements = plan::decide(terms.step(step), run.scope(terms, {step}));
  if (!elements) return;
  TaskList list(terms.step(step), *std::move(elements));
  std::vector<Task>& tasks = run.progress_of(step).elements;
  bool have_ended = true;
  for (std::size_t index = 0; list.has_next() || (have_ended && list.begin_round(tasks)); ++index) {
    if (index == tasks.size()) tasks.emplace_back();
    tasks[index].each = list.next().value_or(Json());
    have_ended &= has_ended(tasks[index].status);
  }
}

}  // namespace otium::core
