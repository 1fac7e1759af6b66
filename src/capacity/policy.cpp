#include "capacity/policy.h"

#include <algorithm>
#include <map>
#include <vector>

namespace otium::capacity {
namespace {

constexpr double safety_margin = 1.1;
// The price limit is set so that the cheap hours expected before the deadline are this many times the work.
constexpr double cheap_time_cover = 2;
constexpr double min_cheap_share = 0.2;
constexpr double min_saving = 1.05;
constexpr Duration availability_memory = 24h;

Duration scaled(Duration duration, double factor) { return from_seconds(seconds(duration) * factor); }
Money scaled(Money amount, double factor) {
  return {static_cast<std::int64_t>(static_cast<double>(amount.nanos) * factor)};
}

// The run set that can wait least. `need` is how long after the pool is up it would end.
struct MostUrgent {
  Instant deadline = never;
  Duration need{};

  Instant begin_by(Duration lead) const { return deadline - scaled(lead + need, safety_margin); }
};

// Calls go by deadline within an account, and evenly between accounts. So before a set ends, the pool does
// its account's work up to and including that set, and as much of every other account's work, if it has that
// much.
MostUrgent find_most_urgent(std::span<const SetDemand> unordered) {
  std::vector<SetDemand> sets(unordered.begin(), unordered.end());
  std::ranges::sort(sets, {}, &SetDemand::deadline);
  std::map<Id, Duration> totals;
  for (const SetDemand& set : sets) totals[set.account] += set.work_p95;

  MostUrgent most_urgent;
  std::map<Id, Duration> so_far;
  for (const SetDemand& set : sets) {
    const Duration own = so_far[set.account] += set.work_p95;
    MostUrgent candidate{set.deadline, set.path_p95};
    for (const auto& [account, total] : totals) candidate.need += std::min(own, total);
    if (candidate.begin_by(0s) < most_urgent.begin_by(0s)) most_urgent = candidate;
  }
  return most_urgent;
}

class Decider {
 public:
  Decider(const Rules& rules, const PriceHistory& prices, const PoolStatus& status, const Decision& previous)
      : rules_(rules),
        prices_(prices),
        now_(status.now),
        status_(status),
        previous_(previous),
        most_urgent_(find_most_urgent(status.sets)) {
    for (const SetDemand& set : status.sets) work_ += set.work;
  }

  Decision decide() const {
    Decision next = remember();
    if (status_.sets.empty()) {
      next.run = status_.forced || (!is_off() && now_ < next.last_busy + rules_.idle_stop);
    } else {
      next.latest_start = latest_start();
      next.price_limit = rules_.max_price ? rules_.max_price : learnt_limit(next);
      if (now_ >= latest_start())
        next.committed_deadline =
            std::max(next.committed_deadline.value_or(Instant()), most_urgent_.deadline);
      if (!next.committed_deadline) next.hold = reason_to_hold(next.price_limit);
      next.spill = should_spill(next);
      next.run = next.hold == Hold::none;
    }
    if (!next.run) next.committed_deadline.reset();
    return next;
  }

 private:
  bool is_off() const { return status_.phase == Phase::off; }
  Duration overflow_startup() const { return rules_.overflow_startup.value_or(0s); }

  // Both start-ups count, so that if the pool does not come up there is still time to start the overflow.
  Instant latest_start() const {
    return most_urgent_.begin_by(rules_.startup + overflow_startup()) - rules_.reaction;
  }

  // A new decision, with what it carries over from the previous one.
  Decision remember() const {
    Decision next{.made_at = now_,
                  .last_busy = status_.sets.empty() && !status_.forced ? previous_.last_busy : now_,
                  .wanted_for = previous_.wanted_for,
                  .denied_for = previous_.denied_for};
    if (previous_.run) {
      const Duration elapsed = std::clamp<Duration>(now_ - previous_.made_at, 0s, availability_memory);
      const double fading = 1 - seconds(elapsed) / seconds(availability_memory);
      next.wanted_for = scaled(next.wanted_for, fading) + elapsed;
      next.denied_for = scaled(next.denied_for, fading) + (is_off() ? elapsed : 0s);
    }
    const auto is_committed_to = [&](const SetDemand& set) {
      return set.deadline <= previous_.committed_deadline;
    };
    if (status_.sets.empty() || std::ranges::any_of(status_.sets, is_committed_to)) {
      next.committed_deadline = previous_.committed_deadline;
    }
    if (status_.forced) next.committed_deadline = never;
    return next;
  }

  // The share of the time, from 0 to 1, for which the pool could be had when it was recently wanted.
  double availability(const Decision& memory) const {
    return 1 - seconds(memory.denied_for) / seconds(memory.wanted_for + rules_.startup + 1s);
  }

  // The price limit of a pool that has no `max`. If the work needs a share of the usable time before the
  // deadline, the limit is the price under which the pool spent that share of the past week. So it rises as
  // the deadline nears and as machines get scarce. Absent when the work needs all the time.
  std::optional<Money> learnt_limit(const Decision& memory) const {
    const double usable_seconds = seconds(most_urgent_.deadline - now_) * availability(memory);
    const double share = cheap_time_cover * seconds(rules_.startup + most_urgent_.need) / usable_seconds;
    if (usable_seconds <= 0 || share >= 1) return std::nullopt;
    const auto cheap = prices_.quantile(std::max(share, min_cheap_share), now_);
    if (!cheap) return std::nullopt;
    // Stopping means paying for another start-up, which a better price would have to make up for.
    const double restart =
        is_off() ? 0 : seconds(rules_.startup) / seconds(std::min<Duration>(work_, 1h) + 1s);
    return scaled(*cheap, min_saving + std::min(restart, 100.0));
  }

  Hold reason_to_hold(std::optional<Money> limit) const {
    if (is_off() && work_ < rules_.gather) return Hold::gathering;
    if (!status_.price) return is_off() && rules_.max_price ? Hold::price : Hold::none;
    if (!limit || *status_.price <= *limit) return Hold::none;
    const bool worth_stopping = work_ > rules_.startup && now_ + 2 * rules_.startup < latest_start();
    return is_off() || worth_stopping ? Hold::price : Hold::none;
  }

  bool should_spill(const Decision& memory) const {
    if (!rules_.overflow_startup) return false;
    const Duration slack = most_urgent_.begin_by(overflow_startup()) - rules_.reaction - now_;
    if (!previous_.spill) return slack <= 0s;
    // Spilling that stops too soon must start again, and pay for another start-up of the overflow. So it goes
    // on until there is time in hand, and for longer while the pool itself is not up.
    const Duration in_hand = 2 * overflow_startup() + rules_.reaction;
    if (status_.phase == Phase::up) return slack <= in_hand;
    return slack <= in_hand + most_urgent_.need || scaled(slack, availability(memory)) <= overflow_startup();
  }

  const Rules& rules_;
  const PriceHistory& prices_;
  Instant now_;
  const PoolStatus& status_;
  const Decision& previous_;
  MostUrgent most_urgent_;
  Duration work_{};
};

}  // namespace

Decision decide(const Rules& rules, const PriceHistory& prices, const PoolStatus& status,
                const Decision& previous) {
  return Decider(rules, prices, status, previous).decide();
}

}  // namespace otium::capacity
