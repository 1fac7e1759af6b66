#include "capacity/slowdown.h"

#include <algorithm>

namespace otium::capacity {
namespace {

// Added to both sides of the ratio, so that a few slow seconds do not outweigh the estimates.
constexpr Duration assumed_work_on_time = 2min;
constexpr Duration slowdown_memory = 2h;
constexpr Duration longest_observation = 1min;  // a longer gap means that the clock jumped

}  // namespace

void Slowdown::observe(Instant now, const std::map<Id, SetDemand>& sets, bool is_full) {
  if (is_full && full_at_) {
    busy_for_ += std::clamp<Duration>(now - *full_at_, 0s, longest_observation);
    for (const auto& [run_set, set] : sets) {
      const auto before = last_sets_.find(run_set);
      if (before != last_sets_.end()) work_done_ += std::max<Duration>(before->second.work - set.work, 0s);
    }
    if (busy_for_ > slowdown_memory) {
      busy_for_ /= 2;
      work_done_ /= 2;
    }
  }
  full_at_ = is_full ? std::optional(now) : std::nullopt;
  last_sets_ = sets;
}

SetDemand Slowdown::correct(SetDemand set) const {
  const double slowness =
      seconds(busy_for_ + assumed_work_on_time) / seconds(work_done_ + assumed_work_on_time);
  set.work = from_seconds(seconds(set.work) * std::max(slowness, 1.0));
  set.work_p95 = std::max(set.work_p95, set.work);
  return set;
}

}  // namespace otium::capacity
