#include "capacity/autoscaler.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/log.h"
#include "capacity/pool_controller.h"

namespace otium::capacity {
namespace {

using std::chrono::steady_clock;

constexpr int renewals_per_lease = 5;
constexpr Duration shortest_rest = 100ms;
constexpr int rest_per_reading = 20;        // however many run sets are live, reading them takes 5% of a core
constexpr Duration longest_closing = 5min;  // packaging/deb/otium.service waits for this

std::vector<const config::Pool*> pools_to_control(const config::Config& config) {
  std::vector<const config::Pool*> pools;
  for (const config::Pool& pool : config.pools) {
    if (needs_controller(config, pool)) pools.push_back(&pool);
  }
  return pools;
}

}  // namespace

struct Autoscaler::State {
  const config::Config& config;
  store::Database& database;
  Clock clock;
  DemandReader demand;
  const std::vector<const config::Pool*> pools = pools_to_control(config);
  const bool is_alone = database.kind() == store::Database::Kind::sqlite;
  const Duration renewal_interval = std::max(config.timers.lease / renewals_per_lease, shortest_rest);

  Id id = 0;
  Timer renewal;
  Duration rest = shortest_rest;
  std::string last_failure;
  std::map<std::string, PoolController> controllers;
  std::vector<store::StoredPool> rows;
  std::map<std::string, PoolDemand> demands;
  std::jthread thread;

  void run(const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    do {
      report(do_round(false));
    } while (!stopped.wait_for(lock, stop, rest, [&] { return stop.stop_requested(); }));
    close();
  }

  // The round goes on when the lease cannot be renewed, so that a machine can still be stopped.
  Result<> do_round(bool closing) {
    const Instant now = clock();
    Result<> outcome = renew(now);
    const auto began = steady_clock::now();
    TRY(database.read([&](store::Sql& sql) { read_pools(sql, now); }));
    const auto reading = duration_cast<Duration>(steady_clock::now() - began);
    rest = std::clamp(rest_per_reading * reading, shortest_rest, renewal_interval);

    for (const store::StoredPool& row : rows) {
      const auto controller = controllers.find(row.record.gate.pool);
      if (controller == controllers.end()) continue;
      const PoolController::Overrides overrides{
          .forced = now < row.forced_until, .stopped = row.is_stopped, .closing = closing};
      const Result<> attended =
          controller->second.update(database, demands[controller->first], overrides, now);
      if (outcome) outcome = attended;
    }
    return outcome;
  }

  // A SQLite folder has one server, so an earlier autoscaler's lease is void and this one's needs no
  // renewing.
  Result<> renew(Instant now) {
    if (is_alone ? id != 0 : !renewal.is_due(now)) return {};
    const Id renewed = TRY(database.write([&](store::Sql& sql) {
      const Id autoscaler =
          store::renew_autoscaler(sql, id, is_alone ? never : now, now + config.timers.lease);
      for (const config::Pool* pool : pools) store::claim_pool(sql, autoscaler, pool->name);
      return autoscaler;
    }));
    if (std::exchange(id, renewed) != renewed) controllers.clear();
    renewal.set(now, renewal_interval);
    return {};
  }

  void read_pools(store::Sql& sql, Instant now) {
    rows = store::read_pools(sql);
    for (const store::StoredPool& row : rows) {
      const std::string& name = row.record.gate.pool;
      const config::Pool* pool = config.find_pool(name);
      if (row.autoscaler != id || pool == nullptr) {
        controllers.erase(name);
      } else if (!controllers.contains(name)) {
        PriceHistory prices;
        for (const auto& [since, price] : store::read_prices(sql, name)) prices.record(since, price);
        controllers.try_emplace(name, config, *pool, id, row.record, std::move(prices), now);
      }
    }
    if (!controllers.empty()) demands = demand.read(sql, pools);
  }

  void close() {
    const auto handed_over =
        database.write([&](store::Sql& sql) { return store::hand_over_pools(sql, id, clock()); });
    if (handed_over.value_or(false)) return;

    renewal = {};  // to claim what a replica that left a moment ago has handed over
    const auto is_done = [](const auto& entry) { return entry.second.is_done_closing(); };
    const auto give_up_at = steady_clock::now() + longest_closing;
    while (true) {
      const Result<> outcome = do_round(true);
      report(outcome);
      if (std::ranges::all_of(controllers, is_done) || (!outcome && !is_alone)) break;
      if (steady_clock::now() > give_up_at) break;
      std::this_thread::sleep_for(shortest_rest / 5);
    }
    report(database.write([&](store::Sql& sql) { store::remove_autoscaler(sql, id); }));
  }

  void report(const Result<>& outcome) {
    const std::string failure = outcome ? "" : outcome.error().message;
    if (std::exchange(last_failure, failure) != failure && !outcome) {
      log::error("pools cannot be kept", {{"cause", failure}});
    }
  }

  void warn_of_abandoned_pools() {
    const auto known = database.read(store::read_pools);
    for (const store::StoredPool& row : known.value_or(std::vector<store::StoredPool>())) {
      const config::Pool* pool = config.find_pool(row.record.gate.pool);
      if (row.record.state == "off" || (pool != nullptr && pool->capacity)) continue;
      log::warn("a pool that was started no longer has `capacity`; stop its machines by hand",
                {{"pool", row.record.gate.pool}});
    }
  }
};

Autoscaler::Autoscaler(const config::Config& config, store::Database& database, store::Vault& vault,
                       Clock clock)
    : state_(new State{config, database, std::move(clock), DemandReader(config, vault)}) {
  state_->warn_of_abandoned_pools();
  if (state_->pools.empty()) return;
  state_->thread = std::jthread([state = state_.get()](const std::stop_token& stop) { state->run(stop); });
}

Autoscaler::~Autoscaler() = default;

}  // namespace otium::capacity
