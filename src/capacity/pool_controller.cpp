#include "capacity/pool_controller.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/log.h"
#include "http/client.h"

namespace otium::capacity {
namespace {

// A round of the autoscaler, a health check, and an engine reading the gate.
constexpr Duration reaction_time = 1s;

Rules rules_for(const config::Config& config, const config::Pool& pool) {
  Rules rules{.reaction = reaction_time};
  if (const auto& capacity = pool.capacity) {
    rules.startup = capacity->startup;
    rules.idle_stop = capacity->idle_stop;
    rules.gather = capacity->gather;
    if (capacity->price) rules.max_price = capacity->price->max;
  }
  for (const plan::Product& product : config.catalog.products) {
    if (product.home.pool != pool.name || !product.overflow) continue;
    const config::Pool* overflow = config.find_pool(product.overflow->pool);
    const Duration startup = overflow && overflow->capacity ? overflow->capacity->startup : 0s;
    rules.overflow_startup = std::max(rules.overflow_startup.value_or(0s), startup);
  }
  return rules;
}

std::unique_ptr<Driver> make_driver(const config::Config& config, const config::Pool& pool) {
  const config::Capacity& capacity = *pool.capacity;
  if (capacity.driver == config::DriverKind::kubernetes) return make_kubernetes_driver(capacity.kubernetes);
  const auto log = std::filesystem::path(config.data_dir) / "pools" / (http::url_encode(pool.name) + ".log");
  return capacity.driver == config::DriverKind::process ? make_process_driver(capacity, log)
                                                        : make_command_driver(capacity, log);
}

std::string hourly(Money price) {
  constexpr std::int64_t shown_nanos = 100'000;
  return fmt::format("${} an hour",
                     Money{(price.nanos + shown_nanos / 2) / shown_nanos * shown_nanos}.dollars());
}

}  // namespace

bool needs_controller(const config::Config& config, const config::Pool& pool) {
  return pool.capacity || rules_for(config, pool).overflow_startup;
}

PoolController::PoolController(const config::Config& config, const config::Pool& pool, Id autoscaler,
                               store::PoolRecord record, PriceHistory prices, Instant now)
    : pool_(pool),
      autoscaler_(autoscaler),
      rules_(rules_for(config, pool)),
      written_(std::move(record)),
      prices_(std::move(prices)),
      slowdown_(written_.busy_for, written_.work_done),
      // After a restart the engines take a moment to publish their backlog again, which is not idleness.
      decision_{.spill = written_.gate.spilling, .made_at = now, .last_busy = now + reaction_time} {
  if (!pool.capacity) return;
  machine_.emplace(pool, make_driver(config, pool), written_.state != "off", config.timers);
  if (pool.capacity->price) feed_.emplace(pool.name, *pool.capacity->price);
}

Result<> PoolController::update(store::Database& database, const PoolDemand& demand, Overrides overrides,
                                Instant now) {
  if (machine_) machine_->observe(now);
  if (feed_) feed_->observe(now);
  if (feed_ && !feed_->has_answered() && !overrides.closing && !overrides.stopped) return {};
  if (price() && prices_.record(now, *price())) has_new_price_ = true;
  make_decision(demand, overrides, now);

  const auto move = machine_ ? machine_->next_move(decision_.run, now) : Machine::Move::none;
  const store::PoolRecord record{
      .gate = gate(move, overrides),
      .state = std::string(machine_ ? machine_->state_after(move) : "off"),
      .price = price(),
      .busy_for = std::chrono::floor<std::chrono::minutes>(slowdown_.busy_for()),
      .work_done = std::chrono::floor<std::chrono::minutes>(slowdown_.work_done())};
  const bool ends_forcing = overrides.forced && record.gate.serving;
  if (move == Machine::Move::none && record == written_ && !ends_forcing && !has_new_price_) return {};

  const Result<bool> is_ours = write(database, record, ends_forcing);
  // With SQLite no other autoscaler can have the pool, and a full disk must not keep a machine billing.
  const bool stops_anyway = move == Machine::Move::stop && database.kind() == store::Database::Kind::sqlite;
  if (machine_ && is_ours.value_or(stops_anyway)) machine_->make(move);
  return is_ours.transform([](bool) {});
}

Phase PoolController::phase(const PoolDemand& demand) const {
  if (machine_) return machine_->phase();
  return demand.has_outage ? Phase::off : Phase::up;
}

void PoolController::make_decision(const PoolDemand& demand, Overrides overrides, Instant now) {
  if (overrides.closing) {
    decision_ = {};
    return;
  }
  slowdown_.observe(now, demand.sets,
                    demand.is_full && phase(demand) == Phase::up && !demand.has_outage && !decision_.spill);
  std::vector<SetDemand> sets;
  sets.reserve(demand.sets.size());
  for (const auto& [run_set, set] : demand.sets) sets.push_back(slowdown_.correct(set));
  const PoolStatus status{.now = now,
                          .sets = sets,
                          .phase = phase(demand),
                          .price = price(),
                          .forced = overrides.forced || demand.takes_overflow};
  decision_ = decide(rules_, prices_, status, decision_);
  // The policy still says when work must spill, as it does for a pool that cannot be had.
  if (overrides.stopped && machine_) decision_ = {.spill = decision_.spill, .made_at = now};
}

store::Gate PoolController::gate(Machine::Move move, Overrides overrides) const {
  store::Gate gate{.pool = pool_.name, .spilling = decision_.spill};
  // A change of autoscaler must not interrupt the calls to a machine that was serving.
  const bool was_serving = machine_ && machine_->is_inherited() && written_.gate.serving;
  gate.serving =
      !machine_ || ((machine_->phase() == Phase::up || was_serving) && move == Machine::Move::none);
  if (gate.serving) return gate;
  if (overrides.stopped && !machine_->has_failed_to_stop()) {
    gate.hold = "stopped";
    gate.detail = fmt::format("an admin has stopped pool {}", pool_.name);
  } else if (decision_.hold == Hold::gathering) {
    gate.hold = "gathering";
    gate.detail =
        fmt::format("pool {} starts once there is work for {}", pool_.name, format_duration(rules_.gather));
  } else if (decision_.hold == Hold::price) {
    gate.hold = "price";
    gate.detail = explain_price();
  } else if (!machine_->trouble().empty()) {
    gate.hold = "backend_unavailable";
    gate.detail = fmt::format("pool {}: {}", pool_.name, machine_->trouble());
  } else if (decision_.run) {
    gate.hold = "starting";
    gate.detail = fmt::format("pool {} takes about {} to start", pool_.name, format_duration(rules_.startup));
  }
  if (decision_.hold != Hold::none) gate.latest_start = decision_.latest_start;
  return gate;
}

std::string PoolController::explain_price() const {
  if (!price()) return fmt::format("the price of pool {} cannot be read: {}", pool_.name, feed_->trouble());
  return fmt::format("pool {} costs {}, and starts at {} or less", pool_.name, hourly(*price()),
                     hourly(decision_.price_limit.value_or(Money())));
}

Result<bool> PoolController::write(store::Database& database, const store::PoolRecord& record,
                                   bool ends_forcing) {
  const bool is_ours = TRY(database.write([&](store::Sql& sql) {
    if (!store::write_pool(sql, autoscaler_, record)) return false;
    if (ends_forcing) store::force_pool_on(sql, pool_.name, Instant());
    if (has_new_price_) {
      const auto& changes = prices_.changes();
      store::add_price(sql, pool_.name, changes.back().at, changes.back().price, changes.front().at);
    }
    return true;
  }));
  if (!is_ours) return false;
  if (record.gate.spilling && !written_.gate.spilling) log::info("work is spilling", {{"pool", pool_.name}});
  written_ = record;
  has_new_price_ = false;
  return true;
}

}  // namespace otium::capacity
