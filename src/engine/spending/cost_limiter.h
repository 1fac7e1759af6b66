#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "engine/spending/call_cost.h"
#include "engine/working_set.h"

namespace otium::engine {

// Keeps the backend's bill within each run set's `max_cost`, and each account's balance and monthly limit.
//
// A task is sent only with a budget (core/call_budget.h) for the worst case of its call, and only once a
// commit has stored that budget, so that neither another replica nor a crash can spend the same money. The
// earliest runs get theirs first, so that the money finishes items. When the next call does not fit, a run
// set with `max_cost` is cancelled, and a run whose account is short is held.
//
// A request with no output limit gets one. Where the default limit would leave too few calls in flight, a
// smaller one is chosen from the step's earlier answers, and an answer that it truncates is requested again.
class CostLimiter {
 public:
  CostLimiter(WorkingSet& runs, const config::Config& config) : runs_(runs), config_(config) {}

  bool is_limited(const ResidentSet& set) const;

  // Takes tasks that need a call, and returns all that may now be sent.
  std::vector<ReadyTask> admit(std::vector<ReadyTask> tasks, Instant now);

  // The last check before a call. False: the task must not be sent, and will come from `admit` again.
  bool confirm_budget(const ReadyTask& task, Instant now);
  // Lowers an added output limit to the preferred one, where a large limit uses up a rate limit.
  void reduce_output_limit(const ReadyTask& task) const;
  // The worst case of the task's call, whether or not a limit applies to it.
  Money compute_max_cost(const ReadyTask& task, core::Tariff tariff) const;
  // The part of the task's budget that is for a canary.
  Money compute_max_canary_cost(const ReadyTask& task) const;

  bool has_changes() const { return has_changes_; }
  // `is_final`: the engine will send no more calls.
  std::vector<store::SetBudget> begin_commit(bool is_final);
  void end_commit();

 private:
  // The limited tasks of one run set.
  struct Queue {
    std::shared_ptr<ResidentSet> set;
    std::multimap<Id, CallCost> waiting;  // By run.
    std::map<std::pair<Id, core::TaskId>, ReadyTask> budgeted;
    Money max_cost;  // These two are sums over `budgeted`.
    Money top_up;
    std::int32_t max_output_limit = 0;  // Of all that it has added.
    store::SetBudget stored;

    void remove_concluded_tasks();
  };

  // What the limits leave for one more call of a queue.
  struct Headroom;

  bool reject_if_unpriced(const ReadyTask& task, Instant now);
  bool enqueue(const ReadyTask& task);
  Headroom measure_headroom(const Queue& queue, const ReadyTask& task) const;
  bool budget_next_task(Queue& queue, Instant now);
  void grant_budget(Queue& queue, const Headroom& headroom, std::int32_t output_limit, Instant now);
  void hold_last_task(Queue& queue, Instant now);

  WorkingSet& runs_;
  const config::Config& config_;
  std::map<Id, Queue> queues_;  // By run set.
  bool has_changes_ = false;

  // Tasks that have a budget.
  std::vector<ReadyTask> awaiting_next_commit_;
  std::vector<ReadyTask> awaiting_this_commit_;
  std::vector<ReadyTask> sendable_;
};

}  // namespace otium::engine
