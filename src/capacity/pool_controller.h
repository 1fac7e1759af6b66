#pragma once

#include <optional>
#include <string>

#include "capacity/demand.h"
#include "capacity/machine.h"
#include "capacity/policy.h"
#include "capacity/price_feed.h"
#include "capacity/slowdown.h"
#include "store/sql/database.h"
#include "store/tables/autoscalers.h"

namespace otium::capacity {

// Whether there is anything to decide for the pool: when to run it, or when its work spills.
bool needs_controller(const config::Config& config, const config::Pool& pool);

// Applies the policy to one pool for as long as an autoscaler has it.
class PoolController {
 public:
  PoolController(const config::Config& config, const config::Pool& pool, Id autoscaler,
                 store::PoolRecord record, PriceHistory prices, Instant now);

  struct Overrides {
    bool forced = false;   // by an operator
    bool stopped = false;  // likewise; it wins over everything that would run the pool
    bool closing = false;  // the last replica is leaving
  };

  // Decides, writes the decision down, and acts on it unless the pool turns out to be another's.
  Result<> update(store::Database& database, const PoolDemand& demand, Overrides overrides, Instant now);

  bool is_done_closing() const {
    return !machine_ || machine_->is_stopped() || machine_->has_failed_to_stop();
  }

 private:
  Phase phase(const PoolDemand& demand) const;
  std::optional<Money> price() const { return feed_ ? feed_->price() : std::nullopt; }
  void make_decision(const PoolDemand& demand, Overrides overrides, Instant now);
  store::Gate gate(Machine::Move move, Overrides overrides) const;
  std::string explain_price() const;
  Result<bool> write(store::Database& database, const store::PoolRecord& record, bool ends_forcing);

  const config::Pool& pool_;
  Id autoscaler_;
  Rules rules_;
  store::PoolRecord written_;
  PriceHistory prices_;
  bool has_new_price_ = false;
  Slowdown slowdown_;
  Decision decision_;
  std::optional<PriceFeed> feed_;
  std::optional<Machine> machine_;  // absent for a pool that is always on
};

}  // namespace otium::capacity
