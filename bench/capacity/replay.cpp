#include "replay.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "capacity/policy.h"

namespace otium::bench {
namespace {

struct Order {
  bool spot = false;
  bool on_demand = false;
};
constexpr Order wait{};
constexpr Order buy_spot{.spot = true};
constexpr Order buy_on_demand{.on_demand = true};

// What a strategy may see.
struct RunState {
  int tick = 0;
  int done = 0;
  int spot_age = 0;  // ticks for which each machine has been held
  int on_demand_age = 0;
};

Outcome replay(const Trial& trial, auto strategy) {
  Outcome outcome;
  RunState at;
  const auto hold = [&](int& age, bool held, double price) {
    age = held ? age + 1 : 0;
    if (held) outcome.cost += price;
    if (age > trial.changeover) ++at.done;
  };
  for (; at.tick < trial.window && at.done < trial.work; ++at.tick) {
    if (!trial.available(at.tick)) at.spot_age = 0;
    const Order order = strategy(at);
    hold(at.spot_age, order.spot && trial.available(at.tick), trial.price(at.tick));
    hold(at.on_demand_age, order.on_demand, trial.trace.on_demand_price);
  }
  outcome.missed = at.done < trial.work;
  return outcome;
}

// There is no longer time for a spot machine to be lost as it starts, and for on-demand to start after it.
bool is_last_safe_moment(const Trial& trial, const RunState& at) {
  return trial.window - at.tick < trial.work - at.done + 2 * trial.changeover;
}

}  // namespace

Outcome replay_otium(const Trial& trial) {
  const Duration gap = trial.trace.gap;
  const auto time_of = [&](int tick) { return Instant((trial.start + tick) * gap); };
  const auto price_at = [&](int tick) { return Money{std::llround(trial.price(tick) * 1e9)}; };
  const capacity::Rules rules{
      .startup = trial.changeover * gap, .overflow_startup = trial.changeover * gap, .reaction = gap};

  capacity::PriceHistory prices;
  for (int tick = -std::min(trial.start, trial.trace.ticks_in(7 * 24h)); tick < 0; ++tick) {
    prices.record(time_of(tick), price_at(tick));
  }
  capacity::Decision decision;
  return replay(trial, [&](const RunState& at) {
    using enum capacity::Phase;
    const Duration left = (trial.work - at.done) * gap;
    const capacity::SetDemand set{.deadline = time_of(trial.window), .work = left, .work_p95 = left};
    const auto held_phase = at.spot_age < trial.changeover ? starting : up;
    prices.record(time_of(at.tick), price_at(at.tick));
    decision = decide(rules, prices,
                      {.now = time_of(at.tick),
                       .sets = {&set, 1},
                       .phase = at.spot_age == 0 ? off : held_phase,
                       .price = price_at(at.tick)},
                      decision);
    return Order{decision.run, decision.spill};
  });
}

Outcome replay_on_demand(const Trial& trial) {
  return replay(trial, [](const RunState&) { return buy_on_demand; });
}

Outcome replay_greedy(const Trial& trial) {
  return replay(trial, [&](const RunState& at) {
    if (at.spot_age > 0) return buy_spot;
    return at.on_demand_age > 0 || is_last_safe_moment(trial, at) ? buy_on_demand : buy_spot;
  });
}

// Otium may use both kinds of machine at once, which the published baselines never do. This one does too.
Outcome replay_greedy_with_both(const Trial& trial) {
  return replay(trial, [&](const RunState& at) {
    const bool is_pressed = is_last_safe_moment(trial, at);
    const bool has_spot = at.spot_age > 0;
    const bool on_demand = at.on_demand_age > 0 ? is_pressed || !has_spot : is_pressed && !has_spot;
    return Order{.spot = true, .on_demand = on_demand};
  });
}

Outcome replay_uniform_progress(const Trial& trial) {
  return replay(trial, [&](const RunState& at) {
    const auto is_behind = [&](int tick) { return at.done * trial.window < tick * trial.work; };
    if (at.spot_age > 0) return buy_spot;
    if (is_last_safe_moment(trial, at)) return buy_on_demand;
    if (at.on_demand_age > 0 && is_behind(at.tick + 2 * trial.changeover)) return buy_on_demand;
    if (trial.available(at.tick)) return buy_spot;
    return is_behind(at.tick) ? buy_on_demand : wait;
  });
}

// With the whole trace known: the cheapest way to do each amount of work on spot, and the rest in one stretch
// of on-demand, which may run beside it.
Outcome offline_optimum(const Trial& trial) {
  using Costs = std::vector<double>;  // by work done
  const Costs impossible(trial.work + 1, HUGE_VAL);
  std::vector<Costs> by_age(trial.changeover + 1, impossible);  // the last: warmed up
  by_age[0][0] = 0;

  for (int tick = 0; tick < trial.window; ++tick) {
    const double price = trial.available(tick) ? trial.price(tick) : HUGE_VAL;
    for (int done = trial.work; done >= 0; --done) {
      double cheapest = HUGE_VAL;
      for (const Costs& costs : by_age) cheapest = std::min(cheapest, costs[done]);
      for (int age = trial.changeover; age > 0; --age) by_age[age][done] = by_age[age - 1][done] + price;
      Costs& warm = by_age.back();
      if (done > 0) warm[done] = std::min(warm[done], warm[done - 1] + price);
      by_age[0][done] = cheapest;
    }
  }

  Outcome best{.cost = HUGE_VAL};
  for (int done = 0; done <= trial.work; ++done) {
    const int on_demand_ticks = done == trial.work ? 0 : trial.changeover + trial.work - done;
    for (const Costs& costs : by_age) {
      best.cost = std::min(best.cost, costs[done] + on_demand_ticks * trial.trace.on_demand_price);
    }
  }
  return best;
}

}  // namespace otium::bench
