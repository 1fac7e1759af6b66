#include "engine/stalled_sets.h"

#include <algorithm>
#include <iterator>

namespace otium::engine {
namespace {

// The time grows with their number, so that no more than a hundred are loaded again each second.
constexpr Duration shortest_time_aside = 10s;
constexpr Duration time_aside_for_each_set = 10ms;

}  // namespace

// By deadline.
std::vector<const ResidentSet*> StalledSets::find_stalled(const std::vector<store::Backlog>& backlog) const {
  std::map<Id, bool> is_stalled;
  for (const store::Backlog& step : backlog) {
    is_stalled.try_emplace(step.run_set, true).first->second &= lanes_.is_stalled(step);
  }
  std::vector<const ResidentSet*> stalled;
  for (const auto& [id, set] : runs_.sets()) {
    if (is_stalled[id] && !set->awaits_more_runs) stalled.push_back(set.get());
  }
  std::ranges::stable_sort(stalled, {}, [](const ResidentSet* set) { return set->row().expires_at; });
  return stalled;
}

void StalledSets::review(std::vector<store::Backlog>& backlog, Instant now) {
  const Duration time_aside = std::max(shortest_time_aside, time_aside_for_each_set * std::ssize(aside_));
  std::erase_if(aside_, [&](const auto& entry) {
    const auto& [id, aside] = entry;
    return runs_.sets().contains(id) || now < aside.since || now - aside.since >= time_aside;
  });

  in_memory_.clear();
  runs_in_memory_ = 0;
  std::size_t bytes = 0;
  std::map<Id, Aside> leaving;
  for (const ResidentSet* set : find_stalled(backlog)) {
    if (runs_in_memory_ >= window_.runs || bytes >= window_.bytes) {
      leaving[set->row().id].since = now;
      continue;
    }
    in_memory_.insert(set->row().id);
    runs_in_memory_ += set->live_runs;
    bytes += set->bytes;
  }
  if (2 * runs_in_memory_ < window_.runs && 2 * bytes < window_.bytes) aside_.clear();

  for (const store::Backlog& step : backlog) {
    if (const auto set = leaving.find(step.run_set); set != leaving.end())
      set->second.backlog.push_back(step);
  }
  for (const auto& [id, aside] : aside_) std::ranges::copy(aside.backlog, std::back_inserter(backlog));
  aside_.merge(leaving);
}

}  // namespace otium::engine
