#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/ids.h"
#include "base/money.h"
#include "base/time.h"
#include "capacity/price_history.h"

// Decides when a pool should run, and when its work should spill to the overflow. No I/O and no clock.
//
// Everything follows from the run set that can wait least. Its deadline, less the time that it needs and the
// start-up times, gives the latest start. Before then the pool may be held: to gather work, or for a better
// price. From then on it runs at any price, until the sets with that deadline have ended. If even that is
// not enough, because the pool is too slow or cannot be had, work spills until there is time in hand again.
namespace otium::capacity {

struct Rules {
  Duration startup{};
  Duration idle_stop{};
  Duration gather{};
  std::optional<Money> max_price;
  std::optional<Duration> overflow_startup;  // absent when there is no overflow
  Duration reaction{};                       // from a decision falling due until it takes effect
};

// What one run set still needs of the pool.
struct SetDemand {
  Id account = 0;
  Instant deadline;
  Duration work{};  // how long it would keep the whole pool busy
  Duration work_p95{};
  Duration path_p95{};  // what the last of its runs needs besides: its critical path
};

enum class Phase : std::uint8_t { off, starting, up };

// What is observed at the moment of a decision.
struct PoolStatus {
  Instant now;
  std::span<const SetDemand> sets;  // empty while no call is ready
  Phase phase = Phase::off;         // a machine that has vanished is off
  std::optional<Money> price;
  bool forced = false;  // an operator, or a pool that spills to it, wants it now
};

enum class Hold : std::uint8_t { none, gathering, price };

struct Decision {
  bool run = false;
  bool spill = false;
  Hold hold = Hold::none;
  std::optional<Instant> latest_start;  // whenever there are sets
  std::optional<Money> price_limit;

  // What the next decision builds on.
  Instant made_at;
  Instant last_busy;
  // The pool was started for this deadline, and no price stops it while a set with that deadline is left.
  std::optional<Instant> committed_deadline;
  // How long the pool was wanted, and for how much of that it was off. Both fade over a day.
  Duration wanted_for{};
  Duration denied_for{};
};

Decision decide(const Rules& rules, const PriceHistory& prices, const PoolStatus& status,
                const Decision& previous);

}  // namespace otium::capacity
