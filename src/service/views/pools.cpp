#include "service/views/pools.h"

#include <algorithm>
#include <future>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "base/text.h"
#include "capacity/health.h"
#include "store/tables/autoscalers.h"
#include "store/tables/counts.h"

namespace otium::service {
namespace {

// An admin's request to start a pool lasts at least this long. It then lapses, so that a request that could
// not be met does not start a machine a day later.
constexpr Duration shortest_start_request = 30min;
constexpr Duration patience_with_idle_server = 5s;

// Engines report only the runs that they have loaded. This counts each set's other runs as queued for the
// earliest step that has a backlog.
std::vector<store::Backlog> backlog_with_unloaded_runs(store::Sql& sql) {
  const auto place = [](const store::Backlog& one) { return std::tie(one.run_set, one.step, one.product); };
  std::vector<store::Backlog> backlogs = store::read_backlog(sql);
  std::ranges::sort(backlogs, {}, place);
  for (auto first = backlogs.begin(); first != backlogs.end();) {
    std::int64_t unloaded = store::read_run_counts(sql, first->run_set).with(core::RunStatus::running);
    auto next = first;
    for (; next != backlogs.end() && next->run_set == first->run_set; ++next) {
      if (place(*next) == place(*first)) unloaded -= next->resident_runs;
    }
    first->queued += std::max<std::int64_t>(unloaded, 0);
    first = next;
  }
  return backlogs;
}

PoolView view_pool(const config::Pool& pool, const std::vector<store::StoredPool>& stored,
                   const std::vector<store::Backlog>& backlogs) {
  const auto row = std::ranges::find(stored, pool.name, [](const auto& one) { return one.record.gate.pool; });
  const store::PoolRecord record = row != stored.end() ? row->record : store::PoolRecord();

  const store::Gate& gate = record.gate;
  PoolView view{.pool = &pool, .state = record.state, .price = record.price, .spilling = gate.spilling};
  view.is_stopped = pool.capacity && row != stored.end() && row->is_stopped;
  std::set<std::string> outages;
  for (const store::Backlog& backlog : backlogs) {
    if (backlog.pool != pool.name) continue;
    view.queued += backlog.queued;
    view.in_flight += backlog.in_flight;
    if (!backlog.outage.empty()) outages.insert(backlog.outage);
  }

  if (!pool.capacity) view.state = outages.empty() ? "up" : "unavailable";
  if (!pool.capacity || gate.serving) {
    for (const auto& outage : outages)
      view.holds.push_back({.reason = "backend_unavailable", .detail = outage});
  } else if (!gate.hold.empty()) {
    view.holds.push_back({.reason = gate.hold, .latest_start = gate.latest_start, .detail = gate.detail});
  }
  return view;
}

void check_idle_pool(PoolView& view) {
  const Result<> health = capacity::check_health(*view.pool, {}, patience_with_idle_server);
  if (health) return;
  view.state = "unavailable";
  view.holds.push_back({.reason = "backend_unavailable", .detail = health.error().message});
}

}  // namespace

Result<std::vector<PoolView>> list_pools(const Context& context) {
  std::vector<PoolView> views = TRY(context.database.read([&](store::Sql& sql) {
    const auto stored = store::read_pools(sql);
    const auto backlogs = backlog_with_unloaded_runs(sql);
    std::vector<PoolView> pools;
    pools.reserve(context.config.pools.size());
    for (const config::Pool& pool : context.config.pools) pools.push_back(view_pool(pool, stored, backlogs));
    return pools;
  }));
  std::vector<std::future<void>> checks;
  for (PoolView& view : views) {
    if (!view.pool->capacity && view.queued + view.in_flight == 0 && view.holds.empty())
      checks.push_back(std::async(std::launch::async, [&view] { check_idle_pool(view); }));
  }
  for (std::future<void>& check : checks) check.get();
  return views;
}

Result<PoolView> order_pool(const Context& context, std::string_view name, PoolOrder order) {
  const config::Pool* pool = context.config.find_pool(name);
  if (pool == nullptr) {
    return fail(Fault::not_found, "not_found", fmt::format("There is no pool named `{}`.", excerpt(name)));
  }
  if (!pool->capacity) {
    return fail(Fault::conflict, "always_on",
                fmt::format("The pool `{}` has no `capacity`, so Otium does not start or stop it.", name));
  }
  return context.database.write([&](store::Sql& sql) {
    const Instant until = context.now() + std::max(shortest_start_request, 4 * pool->capacity->startup);
    store::force_pool_on(sql, name, order == PoolOrder::start ? until : Instant());
    store::mark_pool_stopped(sql, name, order == PoolOrder::stop);
    return view_pool(*pool, store::read_pools(sql), backlog_with_unloaded_runs(sql));
  });
}

}  // namespace otium::service
