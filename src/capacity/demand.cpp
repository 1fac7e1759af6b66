#include "capacity/demand.h"

#include <algorithm>
#include <set>

#include "estimate/attempt.h"
#include "estimate/forecast.h"
#include "store/open_set.h"
#include "store/tables/counts.h"

namespace otium::capacity {
namespace {

// Keeps sums over many run sets far from overflow.
constexpr double max_demand_seconds = 365 * 86'400.0;

Duration bounded(double length) { return from_seconds(std::min(length, max_demand_seconds)); }

std::int64_t calls_in(const store::Backlog& backlog) { return backlog.queued + backlog.in_flight; }

// The step as it is on that product. An ordinary batch has no estimate, so its lines count as middling chats.
plan::Step on_product(plan::Step step, const std::string& product) {
  step.product = product;
  if (step.kind == plan::StepKind::passthrough) step.estimate = {.tokens_in = 1000, .tokens_out = 250};
  return step;
}

// The seconds for which calls would keep each pool full.
class Workload {
 public:
  struct Seconds {
    double typical = 0;
    double p95 = 0;
  };

  explicit Workload(const config::Config& config) : config_(config) {}

  void add(const plan::Step& step, const std::string& product_name, double typical_calls, double most_calls) {
    const plan::Product* product = config_.catalog.find_product(product_name);
    const config::Pool* pool = product ? config_.find_pool(product->home.pool) : nullptr;
    if (pool == nullptr) return;
    const estimate::Durations call =
        estimate::attempt_durations(on_product(step, product_name), config_.catalog);
    const double width = pool->max_in_flight * std::max<double>(1, pool->urls.size());
    by_pool[pool].typical += typical_calls * seconds(call.p50) / width;
    by_pool[pool].p95 += most_calls * seconds(call.p95) / width;
  }

  std::map<const config::Pool*, Seconds> by_pool;

 private:
  const config::Config& config_;
};

// The backlog has only the runs that are in memory, so the counts of runs give the size of the work.
Workload estimate_workload(const config::Config& config, const SetProgress& progress) {
  Workload workload(config);
  for (int index = 0; const plan::Step& step : progress.plan->steps) {
    const std::int64_t unfinished = progress.unfinished[index++];
    if (step.kind != plan::StepKind::model) continue;
    const std::int64_t sure = step.set_scope ? 1 : std::min(unfinished, progress.running);
    const std::int64_t possible = step.set_scope ? 1 : std::min(unfinished, progress.running + progress.held);
    workload.add(step, step.product, sure * step.typical_tasks, possible * step.max_tasks);
  }
  // The plan does not tell which calls go to a fallback, or which product the lines of an ordinary batch
  // name.
  double all_calls = 0;
  for (const store::Backlog& backlog : progress.backlog) all_calls += calls_in(backlog);
  for (const store::Backlog& backlog : progress.backlog) {
    const plan::Step& step = progress.plan->steps[backlog.step];
    const double calls = calls_in(backlog);
    if (step.kind == plan::StepKind::passthrough) {
      const double share = calls / all_calls;
      workload.add(step, backlog.product, share * progress.running,
                   share * (progress.running + progress.held));
    } else if (backlog.product != step.product) {
      workload.add(step, backlog.product, calls, calls);
    }
  }
  return workload;
}

// The longest chain of steps that a run may still have ahead, with the start-up of every pool but this one.
Duration path_ahead(plan::Catalog catalog, const config::Pool& pool, const SetProgress& progress) {
  for (plan::Product& product : catalog.products) {
    if (product.home.pool == pool.name) product.startup = 0s;
  }
  const auto& steps = progress.plan->steps;
  std::vector<Duration> ends(steps.size());
  Duration items{};
  Duration set{};
  for (std::size_t index = 0; index < steps.size(); ++index) {
    plan::Step step = steps[index];
    if (step.kind == plan::StepKind::passthrough) step = on_product(step, progress.backlog.front().product);
    for (const int upstream : step.upstream) ends[index] = std::max(ends[index], ends[upstream]);
    if (progress.unfinished[index] > 0)
      ends[index] += estimate::forecast_step(step, catalog, {}).p95_duration;
    Duration& longest = step.set_scope ? set : items;
    longest = std::max(longest, ends[index]);
  }
  return items + set;
}

void read_counts(store::Sql& sql, Id run_set, SetProgress& progress) {
  const core::RunCounts runs = store::read_run_counts(sql, run_set);
  progress.running = runs.with(core::RunStatus::running);
  progress.held = runs.with(core::RunStatus::held);
  const std::int64_t total =
      progress.running + progress.held + runs.with(core::RunStatus::parked) + runs.ended();
  progress.unfinished.clear();
  for (const plan::Step& step : progress.plan->steps)
    progress.unfinished.push_back(step.set_scope ? 1 : total);
  for (const store::StepCount& count : store::read_step_counts(sql, run_set)) {
    if (count.status == StepStatus::parked || count.runs == 0) continue;
    std::int64_t& unfinished = progress.unfinished.at(count.step);
    unfinished = std::max<std::int64_t>(unfinished - count.runs, 0);
  }
}

}  // namespace

std::optional<SetDemand> estimate_demand(const config::Config& config, const config::Pool& pool,
                                         const SetProgress& progress) {
  if (!std::ranges::contains(progress.backlog, pool.name, &store::Backlog::pool)) return std::nullopt;
  Workload workload = estimate_workload(config, progress);
  const Workload::Seconds here = workload.by_pool[&pool];
  // Steps on other pools may all have to follow.
  double path = seconds(path_ahead(config.catalog, pool, progress));
  for (const auto& [other, there] : workload.by_pool) path += other == &pool ? 0 : there.p95;
  return SetDemand{progress.account, progress.deadline, bounded(here.typical), bounded(here.p95),
                   bounded(path)};
}

std::map<Id, SetProgress> DemandReader::read_progress(store::Sql& sql) {
  std::map<Id, std::vector<store::Backlog>> backlogs;
  for (store::Backlog& backlog : store::read_backlog(sql)) {
    if (!backlog.pool.empty() && calls_in(backlog) > 0)
      backlogs[backlog.run_set].push_back(std::move(backlog));
  }
  std::map<Id, SetProgress> sets;
  for (auto& [id, backlog] : backlogs) {
    const auto row = store::find_run_set(sql, id);
    if (!row || row->ended_at) continue;
    const auto known = sets_.find(id);
    SetProgress& progress = sets[id] = {
        .plan = known != sets_.end() ? known->second.plan : store::open_set(sql, vault_, *row).terms.plan,
        .account = row->account,
        .deadline = row->expires_at,
        .backlog = std::move(backlog)};
    read_counts(sql, id, progress);
  }
  return sets;
}

std::map<std::string, PoolDemand> DemandReader::read(store::Sql& sql,
                                                     std::span<const config::Pool* const> pools) {
  sets_ = read_progress(sql);
  std::set<std::string> spilling;
  for (const store::Gate& gate : store::read_gates(sql)) {
    if (gate.spilling) spilling.insert(gate.pool);
  }
  std::map<std::string, PoolDemand> demands;
  for (const auto& [id, progress] : sets_) {
    for (const config::Pool* pool : pools) {
      if (const auto set = estimate_demand(config_, *pool, progress))
        demands[pool->name].sets.emplace(id, *set);
    }
    for (const store::Backlog& backlog : progress.backlog) {
      if (backlog.queued > 0) demands[backlog.pool].is_full = true;
      if (!backlog.outage.empty()) demands[backlog.pool].has_outage = true;
      const plan::Product* product = config_.catalog.find_product(backlog.product);
      if (product && product->overflow && spilling.contains(backlog.pool)) {
        demands[product->overflow->pool].takes_overflow = true;
      }
    }
  }
  return demands;
}

}  // namespace otium::capacity
