#include "engine/spending/cost_limiter.h"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "core/pricing.h"

namespace otium::engine {
namespace {

// Budgets beyond those that keep a pool busy use at most one part in this many of the remaining money. That
// bounds what they withhold from the account's other run sets, and what a crash takes from `max_cost`.
constexpr std::int64_t spare_budget_divisor = 8;

// As many tasks again as are in flight hide the wait for a commit.
std::int64_t get_target_budget_count(const CallCost& call) {
  return std::max<std::int64_t>(2 * call.get_concurrency(), 64);
}

Money divide(Money amount, std::int64_t divisor) { return {amount.nanos / divisor}; }

// Halves an output limit, down to `minimum`, until it `is_affordable`.
std::int32_t lower_output_limit(std::int32_t limit, std::int32_t minimum, const auto& is_affordable) {
  while (limit > minimum && !is_affordable(limit)) limit = std::max(limit / 2, minimum);
  return limit;
}

}  // namespace

struct CostLimiter::Headroom {
  std::optional<Money> run_set;  // Under `max_cost`, before the queue's budgets.
  std::optional<Money> account;  // Unreserved money, likewise.
  Money reservation;             // The part of the run's reservation that the task may use.
  Money budgeted_cost;
  Money budgeted_top_up;

  Money get_top_up(Money cost) const { return account ? std::max(cost - reservation, Money{}) : Money{}; }

  // Whether the queue's budgets, with one more of `cost`, use at most one part in `divisor` of the limit.
  bool fits_run_set(Money cost, std::int64_t divisor = 1) const {
    return !run_set || cost <= divide(*run_set, divisor) - budgeted_cost;
  }
  bool fits_account(Money cost, std::int64_t divisor = 1) const {
    if (!account) return true;
    const Money top_up = get_top_up(cost);
    return top_up <= divide(*account, top_up == Money{} ? 1 : divisor) - budgeted_top_up;
  }
  bool fits(Money cost, std::int64_t divisor = 1) const {
    return fits_run_set(cost, divisor) && fits_account(cost, divisor);
  }

  // Whether `call_count` calls of this cost together would fit the spare part of every limit.
  bool is_ample(Money cost, std::int64_t call_count) const {
    const std::int64_t divisor = spare_budget_divisor * call_count;
    return (!run_set || cost <= divide(*run_set, divisor)) &&
           (!account || get_top_up(cost) <= divide(*account, divisor));
  }
};

void CostLimiter::Queue::remove_concluded_tasks() {
  max_cost = top_up = {};
  std::erase_if(budgeted, [&](const auto& entry) {
    const ReadyTask& task = entry.second;
    if (!task.is_outstanding() || !task.has_budget()) return true;
    max_cost += task.get_state().budget.max_cost;
    top_up += task.get_state().budget.top_up;
    return false;
  });
}

bool CostLimiter::is_limited(const ResidentSet& set) const {
  return set.row().max_cost || runs_.get_available_money(set.row().account);
}

// Submission rejects an unpriced model under a limit, but an account may get its limit later.
bool CostLimiter::reject_if_unpriced(const ReadyTask& task, Instant now) {
  const ResidentSet& set = *task.resident->set;
  if (!is_limited(set) || !task.is_outstanding()) return false;
  const plan::Price* unpriced =
      set.terms().prices.find_unpriced(core::product_of(set.terms(), task.resident->run, task.id));
  if (!unpriced) return false;
  core::Refusal refusal{
      .detail = fmt::format("the model {} is unpriced, so the account's limit cannot be enforced; "
                            "state its price with --price or `prices`, and continue the run set",
                            unpriced->hosted_model)};
  task.resident->run.task(task.id).status = StepStatus::running;  // Only a running task can be refused.
  runs_.apply(task.resident, core::Refused{task.id, std::move(refusal), now}, now);
  return true;
}

// Returns false when the task needs no budget.
bool CostLimiter::enqueue(const ReadyTask& task) {
  const std::shared_ptr<ResidentSet>& set = task.resident->set;
  if (!is_limited(*set) || !task.is_outstanding()) return false;
  CallCost call(task, config_);
  if (call.is_free()) return false;
  Queue& queue = queues_[set->row().id];
  queue.set = set;
  queue.waiting.emplace(task.resident->run.id, std::move(call));
  return true;
}

std::vector<ReadyTask> CostLimiter::admit(std::vector<ReadyTask> tasks, Instant now) {
  std::erase_if(tasks, [&](const ReadyTask& task) { return reject_if_unpriced(task, now) || enqueue(task); });
  for (Queue& queue : std::views::values(queues_)) {
    if (queue.waiting.empty()) continue;
    queue.remove_concluded_tasks();
    while (!queue.waiting.empty() && budget_next_task(queue, now)) continue;
  }
  tasks.append_range(std::exchange(sendable_, {}));
  return tasks;
}

CostLimiter::Headroom CostLimiter::measure_headroom(const Queue& queue, const ReadyTask& task) const {
  const ResidentSet& set = *queue.set;
  const core::Run& run = task.resident->run;
  return {.run_set = set.row().max_cost.transform(
              [&](Money limit) { return limit - set.spent - set.unconfirmed_cost - set.at_providers; }),
          .account = runs_.get_available_money(set.row().account).transform([&](Money available) {
            return available + queue.top_up;
          }),
          .reservation = run.state.reserved - run.promised + task.get_state().promised,
          .budgeted_cost = queue.max_cost,
          .budgeted_top_up = queue.top_up};
}

// Removes one task from `queue.waiting`, or returns false if they must all wait.
bool CostLimiter::budget_next_task(Queue& queue, Instant now) {
  const CallCost& call = queue.waiting.begin()->second;
  const ReadyTask& task = call.get_task();
  if (!task.is_outstanding()) {
    queue.waiting.erase(queue.waiting.begin());
    return true;
  }

  const Headroom headroom = measure_headroom(queue, task);
  const auto cost_at = [&](std::int32_t limit) { return call.compute_max_cost_with_canary(limit); };
  const std::int64_t call_count = std::clamp<std::int64_t>(queue.set->row().total * task.step().max_tasks, 1,
                                                           get_target_budget_count(call));
  std::int32_t output_limit =
      lower_output_limit(call.get_max_output_limit(), call.get_preferred_output_limit(),
                         [&](std::int32_t limit) { return headroom.is_ample(cost_at(limit), call_count); });

  // Until a step's output length is known, its budgets may be hundreds of times its real cost.
  const bool is_length_known = !call.lacks_output_limit() || task.history().is_output_length_known();
  const bool is_pool_starved =
      queue.budgeted.empty() ||
      (is_length_known && std::ssize(queue.budgeted) < get_target_budget_count(call));
  if (headroom.fits(cost_at(output_limit), is_pool_starved ? 1 : spare_budget_divisor)) {
    grant_budget(queue, headroom, output_limit, now);
    return true;
  }
  if (!is_pool_starved) return false;

  const bool is_idle = queue.budgeted.empty() && (!headroom.run_set || queue.set->at_providers == Money{});
  const bool fits_run_set = headroom.fits_run_set(cost_at(output_limit));
  if (!fits_run_set && !is_idle) return false;
  // A task makes do with a lower output limit when waiting cannot help it, or when it has been held already.
  const bool was_held = is_length_known && task.get_state().least_cost > Money{};
  if (!fits_run_set || was_held || (is_idle && queue.waiting.size() == 1)) {
    output_limit = lower_output_limit(output_limit, call.get_min_output_limit(),
                                      [&](std::int32_t limit) { return headroom.fits(cost_at(limit)); });
    if (headroom.fits(cost_at(output_limit))) {
      grant_budget(queue, headroom, output_limit, now);
      return true;
    }
    if (!headroom.fits_run_set(cost_at(output_limit))) {
      runs_.cancel_set(queue.set->row().id, Reason::cost_limit, now);
      queue.waiting.clear();
      return false;
    }
  }
  hold_last_task(queue, now);
  return true;
}

void CostLimiter::grant_budget(Queue& queue, const Headroom& headroom, std::int32_t output_limit,
                               Instant now) {
  const CallCost call = std::move(queue.waiting.extract(queue.waiting.begin()).mapped());
  const ReadyTask& task = call.get_task();
  const Money max_cost = call.compute_max_cost_with_canary(output_limit);
  const core::CallBudget budget{.max_cost = max_cost,
                                .top_up = headroom.get_top_up(max_cost),
                                .output_limit = output_limit,
                                .is_reserved = headroom.account.has_value(),
                                .is_output_limit_reduced = output_limit < call.get_max_output_limit()};
  runs_.apply(task.resident, core::Budgeted{task.id, budget}, now);
  queue.budgeted.insert_or_assign({task.resident->run.id, task.id}, task);
  queue.max_cost += budget.max_cost;
  queue.top_up += budget.top_up;
  queue.max_output_limit = std::max(queue.max_output_limit, output_limit);

  awaiting_next_commit_.push_back(task);
  has_changes_ = true;
}

// The account is short. The latest run returns its reservation, so that earlier ones can use it.
void CostLimiter::hold_last_task(Queue& queue, Instant now) {
  const CallCost call = std::move(queue.waiting.extract(std::prev(queue.waiting.end())).mapped());
  const ReadyTask& task = call.get_task();
  if (!task.is_outstanding()) return;
  const Money required = call.compute_max_cost_with_canary(call.get_min_output_limit());
  runs_.apply(task.resident, core::Defunded{task.id, required}, now);
}

bool CostLimiter::confirm_budget(const ReadyTask& task, Instant now) {
  const core::CallBudget& budget = task.get_state().budget;
  const StepHistory& step = task.history();
  // Since this budget was granted, an answer has reached its output limit.
  const bool is_outdated = budget.is_output_limit_reduced && budget.output_limit <= step.max_output_tokens;
  if (!task.has_budget() || budget.is_charged || is_outdated) {
    task.get_state().budget = {};
    const bool is_enqueued = enqueue(task);
    has_changes_ |= is_enqueued;
    return !is_enqueued;
  }
  // Another replica, a debit or an overrun may have taken the money that the reservation stands for.
  if (runs_.get_available_money(task.resident->set->row().account).value_or(Money{}) >= Money{}) return true;
  runs_.apply(task.resident, core::Defunded{task.id, budget.max_cost}, now);
  return false;
}

void CostLimiter::reduce_output_limit(const ReadyTask& task) const {
  core::CallBudget& budget = task.get_state().budget;
  if (budget.output_limit == 0) return;
  const std::int32_t preferred = CallCost(task, config_).get_preferred_output_limit();
  budget.is_output_limit_reduced |= preferred < budget.output_limit;
  budget.output_limit = std::min(budget.output_limit, preferred);
}

Money CostLimiter::compute_max_cost(const ReadyTask& task, core::Tariff tariff) const {
  const CallCost call(task, config_);
  if (!task.has_budget()) return call.compute_max_cost(call.get_max_output_limit(), tariff);
  const core::CallBudget& budget = task.get_state().budget;
  return std::min(call.compute_max_cost(budget.output_limit, tariff), budget.max_cost);
}

Money CostLimiter::compute_max_canary_cost(const ReadyTask& task) const {
  return std::min(CallCost(task, config_).compute_max_canary_cost(), task.get_state().budget.max_cost);
}

std::vector<store::SetBudget> CostLimiter::begin_commit(bool is_final) {
  has_changes_ = false;
  awaiting_this_commit_ = std::exchange(awaiting_next_commit_, {});
  std::vector<store::SetBudget> changes;
  for (auto& [id, queue] : queues_) {
    queue.remove_concluded_tasks();
    store::SetBudget budget{id, queue.set->unconfirmed_cost, queue.max_output_limit};
    for (const ReadyTask& task : std::views::values(queue.budgeted)) {
      const core::Task& state = task.get_state();
      if (!is_final || state.status == StepStatus::running) budget.unconfirmed_cost += state.budget.max_cost;
    }
    if (!queue.set->row().max_cost) budget.unconfirmed_cost = {};
    if (std::exchange(queue.stored, budget) != budget) changes.push_back(budget);
  }
  std::erase_if(queues_, [](const auto& entry) {
    const Queue& queue = entry.second;
    return queue.set->slices.empty() || (queue.waiting.empty() && queue.budgeted.empty());
  });
  return changes;
}

void CostLimiter::end_commit() { sendable_.append_range(std::exchange(awaiting_this_commit_, {})); }

}  // namespace otium::engine
