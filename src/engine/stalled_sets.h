#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "engine/lanes.h"
#include "engine/window.h"
#include "engine/working_set.h"

namespace otium::engine {

// Keeps run sets that can make no call, as when their pool is down, from filling the working set.
//
// One window's worth of them stays in memory, earliest deadline first, to probe their servers and to start as
// soon as they can. The rest are set aside: they go back to the store and are not claimed, until those in
// memory have got going or some time has passed. Meanwhile their backlog, and so their holds, stay as they
// were.
class StalledSets {
 public:
  StalledSets(const WorkingSet& runs, const Lanes& lanes, Window window)
      : runs_(runs), lanes_(lanes), window_(window) {}

  // `backlog` is that of the sets in memory. The backlog of those that are aside is added to it.
  void review(std::vector<store::Backlog>& backlog, Instant now);

  // These are as of the last review.
  bool contains(Id set) const { return in_memory_.contains(set); }
  std::int64_t sets_in_memory() const { return std::ssize(in_memory_); }
  std::int64_t runs_in_memory() const { return runs_in_memory_; }
  bool is_aside(Id set) const { return aside_.contains(set); }

 private:
  struct Aside {
    Instant since;
    std::vector<store::Backlog> backlog;
  };

  std::vector<const ResidentSet*> find_stalled(const std::vector<store::Backlog>& backlog) const;

  const WorkingSet& runs_;
  const Lanes& lanes_;
  const Window window_;
  std::set<Id> in_memory_;
  std::int64_t runs_in_memory_ = 0;
  std::map<Id, Aside> aside_;
};

}  // namespace otium::engine
