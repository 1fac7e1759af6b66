#pragma once

#include <set>
#include <vector>

#include "engine/lanes.h"
#include "engine/stalled_sets.h"
#include "engine/window.h"
#include "engine/working_set.h"

namespace otium::engine {

// Decides which run sets an engine loads more runs of.
//
// Each set in memory has a quota of active runs, and claims slices while it is under that. The quota is a few
// runs for each slot of its pools, or the whole window when its calls gain from being grouped by prefix. The
// window is shared equally between the sets, in runs and in bytes. A set that is not in memory yet gets one
// slice, which shows what pools it needs. Sets claim in the order of their deadlines, and one commit loads a
// bounded number of runs, so that it stays short.
//
// Work that cannot move takes no room from work that can. Runs whose calls have failed come on top of their
// set's quota, up to a window of their own, and so do the sets that stalled_sets.h keeps in memory.
class Admission {
 public:
  Admission(const WorkingSet& runs, const Lanes& lanes, Window window)
      : runs_(runs), lanes_(lanes), window_(window), stalled_(runs, lanes, window) {}

  void note(store::Overview overview);
  void note_exhausted(Id set);

  // Finds the work that cannot move, and adds the backlog of the sets that it has set aside.
  void review(std::vector<store::Backlog>& backlog, Instant now);

  // How many of the set's runs should have a call ready or in flight; 0 when it is to leave memory.
  std::int64_t quota(const ResidentSet& set) const;
  std::vector<store::Claim> claims(Instant now) const;

  // Whether the set's calls should wait for its next claim, which would give more to group by prefix.
  bool has_more_to_group(const ResidentSet& set, Instant now) const;

  // When a slice that nobody owns next falls due.
  Instant next_timer(Instant now) const;

 private:
  // How many sets the window is shared between, as this one sees it.
  std::int64_t sharers(const ResidentSet& set) const;
  std::set<Id> accounts_at_work() const;
  std::int64_t wanted_of(const store::LiveSet& live, bool has_room, Instant now) const;

  const WorkingSet& runs_;
  const Lanes& lanes_;
  const Window window_;
  StalledSets stalled_;
  std::int64_t retrying_sets_ = 0;
  std::vector<store::LiveSet> live_sets_;
  std::int64_t engines_ = 1;
};

}  // namespace otium::engine
