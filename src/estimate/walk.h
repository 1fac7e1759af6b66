#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/json.h"
#include "estimate/measurements.h"
#include "estimate/seen_requests.h"
#include "expr/condition.h"
#include "expr/scope.h"
#include "plan/evaluate.h"
#include "plan/plan.h"

namespace otium::estimate {

// What is known of an item's run. For a new item that is only its input. `core::so_far` makes one of a run.
struct RunSoFar {
  const Json& input;
  std::span<const StepResult> results;  // by step, or empty; only those that have ended are read

  // Optional: the result of an element of a step's list, if that element has ended.
  std::function<std::optional<StepResult>(int step, int element)> element_result;
};

// Tasks that a run is expected to have, all alike.
struct ExpectedTasks {
  int step = 0;
  std::int64_t typical = 1;
  std::int64_t most = 1;
  std::optional<std::int64_t> request_tokens;  // when its request can be rendered

  Work work(const plan::Step& planned) const;
};

// Walks through the item steps of runs without making a call, to find the tasks that each run has left. A
// placeholder stands for every answer that is yet to come, and a task counts unless what is already known
// rules it out: the input, the assets, and the steps that have ended or are themselves ruled out.
// Under `reuse: any`, a task that is sure to repeat an earlier one's request does not count either.
class Walk {
 public:
  using Visitor = std::function<void(const ExpectedTasks&)>;

  // `assets` must outlive it.
  Walk(const plan::Plan& plan, const expr::Assets& assets);

  void visit_tasks(const RunSoFar& run, const Visitor& visit);

  // What the run that was last visited should add to the list of a set step that `lists_outputs_of` another.
  ListSize measure_list_for(const plan::Step& set_step, std::string_view custom_id) const;
  // Whether the step's output in that run is a placeholder.
  bool is_open(int step) const { return steps_[step].is_open; }

 private:
  struct WalkedStep {
    plan::Step step;  // without its `when`, which no placeholder may decide
    std::optional<expr::Condition> when;
    Json placeholder;                   // for the answer of one task; null when no other step could read it
    std::size_t most_placeholders = 0;  // in the output of a list
    bool is_open = false;           // in the run at hand, it is expected to be called and has no answer yet
    bool has_known_length = false;  // while it is open, its placeholder is as long as its output will be
    // While it is open, a hash that is equal for runs that will get the same answers to it. Absent when the
    // run gets answers of its own.
    std::optional<std::uint64_t> sharing;
  };

  void walk_step(const RunSoFar& run, int index, const Visitor& visit);
  void walk_value(const RunSoFar& run, int index);
  void walk_known_list(const RunSoFar& run, int index, const plan::Elements& elements, const Visitor& visit);
  void walk_unknown_list(const RunSoFar& run, int index, const plan::Elements* example, const Visitor& visit);
  void walk_reduction(const RunSoFar& run, int index, const plan::Elements& elements, const Visitor& visit);
  std::optional<plan::Obstacle> visit_task(const RunSoFar& run, ExpectedTasks tasks, const Json* element,
                                           int position, const Visitor& visit);
  std::optional<std::uint64_t> sharing_of_upstream(const plan::Step& step) const;

  std::optional<bool> known_truth(const expr::Condition& condition, const Json& input) const;
  bool reads_open_step(const expr::Condition& condition) const;
  bool reads_open_step(const expr::Path& path) const;

  void end_step(int index, const StepResult& result);
  void leave_open(int index, Json placeholder);

  const expr::Assets& assets_;
  std::vector<WalkedStep> steps_;
  SeenRequests shared_requests_;

  // The results of the run at hand, twice: as if its open steps had answered with their placeholders, and as
  // if they had been skipped. What comes out the same both ways does not depend on their answers.
  std::vector<StepResult> answered_;
  std::vector<StepResult> unanswered_;
};

}  // namespace otium::estimate
