#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "compiler/passes.h"

namespace otium::compiler {
namespace {

// A depth-first walk that lists each step after those that it depends on.
class StepSorter {
 public:
  explicit StepSorter(PartialPlan& partial)
      : partial_(partial), is_seen_(partial.steps.size()), is_in_reported_cycle_(partial.steps.size()) {}

  std::vector<std::size_t> sorted() && {
    for (std::size_t number = 0; number < partial_.steps.size(); ++number) visit(number);
    return std::move(order_);
  }

 private:
  void visit(std::size_t number) {
    if (is_open_[number]) report_cycle({std::ranges::find(trail_, number), trail_.end()});
    if (is_seen_[number]) return;
    is_seen_[number] = is_open_[number] = true;
    trail_.push_back(number);
    for (const auto& [upstream, place] : partial_.steps[number].edges) visit(upstream);
    trail_.pop_back();
    is_open_[number] = false;
    order_.push_back(number);
  }

  // Cycles that share a step usually have one cause. Steps tend to be written in order, so the edge that
  // points down the document is the likeliest mistake.
  void report_cycle(std::vector<std::size_t> cycle) {
    if (std::ranges::any_of(cycle, [&](std::size_t number) { return is_in_reported_cycle_[number]; })) return;
    std::ranges::rotate(cycle, std::ranges::min_element(cycle));
    const PartialStep& first = partial_.steps[cycle[0]];
    std::string chain;
    for (const std::size_t number : cycle) {
      is_in_reported_cycle_[number] = true;
      chain += excerpt(partial_.steps[number].step.key, 63) + " -> ";
    }
    const std::string key = excerpt(first.step.key, 63);
    partial_.reporter.error(
        first.edges.at(cycle[1 % cycle.size()]), "cycle",
        cycle.size() == 1
            ? fmt::format("'{}' waits for itself; name another step, or in a validator read 'output'", key)
            : fmt::format("these steps wait for each other: {}{}; remove one of the references", chain, key));
  }

  PartialPlan& partial_;
  std::vector<bool> is_seen_;
  std::vector<bool> is_open_ = is_seen_;
  std::vector<bool> is_in_reported_cycle_;
  std::vector<std::size_t> trail_;
  std::vector<std::size_t> order_;
};

}  // namespace

std::vector<std::size_t> order_steps(PartialPlan& partial) { return StepSorter(partial).sorted(); }

}  // namespace otium::compiler
