#include "engine/batches/direct_plan.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string_view>

#include "estimate/attempt.h"

namespace otium::engine {
namespace {

// OpenAI says that a batch may take this long to cancel.
constexpr Duration provider_cancel_time = 10min;
constexpr int polls_to_cancel = 3;
constexpr double longest_seconds = 365.0 * 24 * 3600;

// The lines of an ordinary batch have no estimate, so each is taken to be a request of middling size.
const plan::Step& ordinary_line() {
  static const plan::Step step{.kind = plan::StepKind::passthrough,
                               .estimate = {.tokens_in = 1000, .tokens_out = 400}};
  return step;
}

// For how long one of the step's calls takes the whole pool, on average.
double seconds_of_pool(const config::Config& config, const config::Pool& pool, const plan::Step& step) {
  const auto slots = static_cast<double>(pool.max_in_flight) * static_cast<double>(pool.urls.size());
  double taken = seconds(estimate::attempt_durations(step, config.catalog).p50) / slots;
  const auto limit_to = [&](std::int64_t used, std::int64_t per_minute) {
    if (per_minute > 0)
      taken = std::max(taken, 60 * static_cast<double>(used) / static_cast<double>(per_minute));
  };
  // An ordinary batch's step names no product, since each line does.
  for (const plan::Product& product : config.catalog.products) {
    const bool is_asked = step.kind == plan::StepKind::passthrough ? product.home.pool == pool.name
                                                                   : product.name == step.product;
    if (!is_asked) continue;
    limit_to(1, product.home.limits.requests_per_minute);
    limit_to(step.estimate.tokens_in + step.estimate.tokens_out, product.home.limits.tokens_per_minute);
  }
  return taken;
}

struct DirectWork {
  Duration busy;    // for how long it fills the pool
  Duration needed;  // until its last run has ended
};

DirectWork direct_work(const config::Config& config, const config::Pool& pool, const store::OpenSet& set,
                       std::span<const std::int64_t> open_runs) {
  double busy = 0;
  double slowest_run = 0;
  for (std::size_t index = 0; index < open_runs.size(); ++index) {
    if (open_runs[index] <= 0) continue;
    const plan::Step& step = set.terms.is_ordinary() ? ordinary_line() : set.terms.plan->steps[index];
    slowest_run += seconds(estimate::attempt_durations(step, config.catalog).p95) *
                   step.policy.max_attempts() * step.estimate.rounds;
    if (!step.makes_calls()) continue;
    const auto calls = static_cast<double>(open_runs[index] * step.typical_tasks);
    busy += calls * seconds_of_pool(config, pool, step);
  }
  return {from_seconds(std::min(busy, longest_seconds)),
          from_seconds(std::min(busy + slowest_run, longest_seconds))};
}

// The time before the end of the window at which the pool's batches are cancelled.
Duration get_lead_time(const config::Pool& pool, Duration reserve, Duration window) {
  const Duration poll = pool.batch_api.value_or(config::BatchApi()).poll;
  return std::max(reserve, window / 12) + provider_cancel_time + polls_to_cancel * poll;
}

}  // namespace

const config::Pool* find_batch_pool(const config::Config& config, std::string_view product) {
  const plan::Product* found = config.catalog.find_product(product);
  const config::Pool* pool = found ? config.find_pool(found->home.pool) : nullptr;
  return pool && pool->batch_api ? pool : nullptr;
}

std::set<std::string, std::less<>> list_batch_products(const config::Config& config, Duration window) {
  std::set<std::string, std::less<>> products;
  for (const plan::Product& product : config.catalog.products) {
    const config::Pool* pool = find_batch_pool(config, product.name);
    if (pool && pool->batch_api->gather + get_lead_time(*pool, {}, window) < window)
      products.insert(product.name);
  }
  return products;
}

Duration time_of_direct_calls(const config::Config& config, const config::Pool& pool,
                              const store::OpenSet& set, std::span<const std::int64_t> open_runs) {
  return direct_work(config, pool, set, open_runs).needed;
}

store::DirectPlan plan_direct_calls(const config::Config& config, const config::Pool& pool,
                                    const store::OpenSet& set, std::span<const std::int64_t> open_runs) {
  const auto [busy, needed] = direct_work(config, pool, set, open_runs);
  const Duration window = set.row.expires_at - set.row.created_at;
  // Work that direct calls cannot finish at all has its best chance in a batch.
  const Duration reserve = needed > window ? window / 2 : reserve_for(needed, window);
  return {.latest_start = set.row.expires_at - get_lead_time(pool, reserve, window), .time = busy};
}

std::vector<Instant> latest_starts_in_turn(std::span<const store::ProviderBatch> batches) {
  // A set's newest batch knows best what is left to do.
  using SetAtPool = std::pair<std::string_view, Id>;
  std::map<SetAtPool, const store::ProviderBatch*> newest;
  for (const store::ProviderBatch& batch : batches) {
    if (batch.state != store::ProviderBatch::State::due && !batch.is_set_cancelled)
      newest[{batch.target.pool, batch.run_set}] = &batch;
  }
  std::vector<const store::ProviderBatch*> sets;
  std::ranges::copy(std::views::values(newest), std::back_inserter(sets));
  std::ranges::stable_sort(sets, std::greater<>(), &store::ProviderBatch::set_expires_at);

  std::map<std::string_view, Instant> pool_taken_from;
  std::map<SetAtPool, Instant> turns;
  for (const store::ProviderBatch* set : sets) {
    Instant& taken_from = pool_taken_from.try_emplace(set->target.pool, never).first->second;
    const Instant midway = set->set_created_at + (set->set_expires_at - set->set_created_at) / 2;
    const Instant turn = std::max(taken_from - set->direct.time, midway);
    turns[{set->target.pool, set->run_set}] = turn;
    taken_from = std::min({taken_from, turn, set->direct.latest_start});
  }

  std::vector<Instant> starts;
  for (const store::ProviderBatch& batch : batches) {
    const auto turn = turns.find({batch.target.pool, batch.run_set});
    starts.push_back(std::min(batch.direct.latest_start, turn == turns.end() ? never : turn->second));
  }
  return starts;
}

}  // namespace otium::engine
