#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/lists/output_feed.h"
#include "core/run.h"
#include "plan/lists/reduction.h"

namespace otium::core {

// Gives the `each` of a step's tasks in the order of their numbers, whether it has `for_each`, `samples` or
// `reduce`, and whether its list is in memory or in pages. Nothing of it is stored: after a restart it gives
// the same tasks again.
class TaskList {
 public:
  // The step must outlive it, and so must what the elements refer to.
  TaskList(const plan::Step& step, plan::Elements elements);
  TaskList(const plan::Step& step, OutputFeed feed);

  OutputFeed* feed() { return feed_ ? &*feed_ : nullptr; }

  // False while its feed is counting. Until it is true, nothing below may be called.
  bool prepare();

  // How many tasks it has in all. For a `reduce` that is about the most.
  std::size_t most_tasks() const;

  // Whether this round has another task. `next` is nullopt when that needs a page first.
  bool has_next() const;
  std::optional<Json> next();

  // Requires that every task of this round has been given and has ended. False when the step is over.
  bool begin_round(std::span<const Task> tasks);

  // Once the step is over: why it did not succeed, or else the `output` of its entry.
  std::expected<Json, plan::Obstacle> outcome(std::span<const Task> tasks) const;

 private:
  std::optional<Json> next_of_feed();
  std::optional<Json> next_of_reduction();
  std::optional<plan::Obstacle> find_failure(std::span<const Task> tasks) const;

  const plan::Step& step_;
  plan::Elements elements_;
  std::optional<OutputFeed> feed_;
  std::optional<plan::Reduction> reduction_;
  std::size_t length_ = 0;
  std::size_t read_ = 0;                    // elements
  std::size_t given_ = 0;                   // tasks
  std::optional<plan::Obstacle> obstacle_;  // to any further task
};

// Whether this ending of an element of a `reduce` means that its halves are tried in its place.
constexpr bool is_halved(StepStatus status, Reason reason) {
  return status == StepStatus::skipped && reason == Reason::context_overflow;
}

// Puts back the `each` of every element of a step, in a run that was read from the store with its whole
// input. Of a `reduce`, those are the elements up to the first round that has not ended.
void restore_elements(const Terms& terms, Run& run, int step);

}  // namespace otium::core
