#include <algorithm>

#include "core/lists/task_list.h"
#include "core/transition/transition.h"
#include "plan/logic.h"

namespace otium::core {
namespace {

// The elements of a list begin a few at a time: as many as have requests of this size together, where each
// counts for at least the second figure.
constexpr std::size_t list_window_bytes = std::size_t{16} << 20;
constexpr std::size_t least_element_bytes = 2048;

// An earlier run that bought a list's answers; 0 if this run bought any of them.
Id buyer_of(const std::vector<Task>& elements) {
  Id buyer = 0;
  for (const Task& element : elements) {
    if (!element.last || !element.last->attempt) continue;
    buyer = element.last->inherited_from;
    if (buyer == 0) break;
  }
  return buyer;
}

// An ended element stays in memory until its list ends. What it was given and the server's whole reply are
// most of its size.
void shrink(Task& element) {
  const Entry& last = *element.last;
  if (!is_halved(last.status, last.reason)) element.each = {};
  if (last.response.empty() || last.status != StepStatus::succeeded) return;
  element.last = std::make_shared<const Entry>(Entry{.task = last.task,
                                                     .inherited_from = last.inherited_from,
                                                     .attempt = last.attempt,
                                                     .output = last.output});
}

}  // namespace

// The step stays pending while its feed counts the list.
void Transition::begin_list(int step) {
  const plan::Step& planned = terms_.step(step);
  Progress& progress = run_.progress_of(step);
  if (progress.list) {
    if (auto obstacle = plan::check_conditions(planned, run_.scope(terms_, {step})))
      return record({step}, *std::move(obstacle));
  } else {
    auto elements = plan::decide(planned, run_.scope(terms_, {step}));
    if (!elements) return record({step}, std::move(elements.error()));
    progress.list = std::make_shared<TaskList>(planned, *std::move(elements));
  }
  if (!progress.list->prepare()) {
    run_.result(step).status = StepStatus::pending;
    return;
  }
  if (planned.gives_list())
    progress.elements.resize(std::max(progress.elements.size(), progress.list->most_tasks()));
  end_round_if_over(step);
  begin_elements(step);
}

// A submitted element takes no room, and must have begun when its answer comes.
bool Transition::has_room_for_element(int step) const {
  const Progress& progress = run_.progress_of(step);
  return progress.list && progress.list->has_next() &&
         (progress.next_element < progress.submitted_elements_end ||
          progress.window_bytes < list_window_bytes);
}

std::size_t Transition::window_bytes_of(TaskId element) const {
  return std::max(run_.task(element).request_bytes, least_element_bytes);
}

void Transition::begin_elements(int step) {
  for (bool has_page = true; has_page && has_room_for_element(step); end_round_if_over(step)) {
    std::optional<Json> each = run_.progress_of(step).list->next();
    has_page = each.has_value();
    if (each) begin_element(step, *std::move(each));
  }
}

void Transition::begin_element(int step, Json each) {
  const plan::Step& planned = terms_.step(step);
  Progress& progress = run_.progress_of(step);
  const TaskId id{step, progress.next_element++};
  if (id.element == std::ssize(progress.elements)) progress.elements.emplace_back();
  Task& element = run_.task(id);
  element.each = std::move(each);
  if (has_ended(element.status)) {
    // Its equals must count it, as they did before the run was loaded.
    if (element.last->attempt && plan::inspect(planned, run_.scope(terms_, id))) identify_request(id);
  } else if (element.each.is_null() && planned.logic->list && planned.logic->list->has_gaps) {
    record(id, {StepStatus::skipped, Reason::upstream_failed});
  } else {
    begin_task(id);
  }
  if (has_ended(element.status)) return shrink(element);
  ++progress.open_elements;
  if (element.submission == Submission::none) progress.window_bytes += window_bytes_of(id);
}

void Transition::end_element(TaskId id) {
  Progress& progress = run_.progress_of(id.step);
  progress.window_bytes -= window_bytes_of(id);
  --progress.open_elements;
  shrink(run_.task(id));
  end_round_if_over(id.step);
}

// A failed element does not stop the others of its round, so that a continuation buys only that one again.
void Transition::end_round_if_over(int step) {
  Progress& progress = run_.progress_of(step);
  TaskList& list = *progress.list;
  if (progress.open_elements > 0 || list.has_next() || list.begin_round(progress.elements)) return;
  if (auto output = list.outcome(progress.elements)) {
    record({.task = {step}, .inherited_from = buyer_of(progress.elements), .output = *std::move(output)});
  } else {
    record({step}, std::move(output.error()));
  }
  progress = {.whole = std::move(progress.whole), .left_out = std::move(progress.left_out)};
}

}  // namespace otium::core
