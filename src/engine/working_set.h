#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "core/advance.h"
#include "engine/memory_budget.h"
#include "engine/resident.h"

namespace otium::engine {

// The runs that an engine owns: it applies events to them, keeps their timers and gathers what the next
// commit must store. A task is given out only when all that led to it is durable.
class WorkingSet {
 public:
  using Sets = std::map<Id, std::shared_ptr<ResidentSet>>;

  WorkingSet(const PublicIds& ids, std::size_t working_bytes) : ids_(ids), memory_(working_bytes) {}

  void admit(store::LoadedSlice slice, Instant now);
  void apply(const std::shared_ptr<Resident>& resident, core::Event event, Instant now);
  void apply(Id run, core::Event event, Instant now);  // does nothing unless the run is here
  void grant(const store::Grant& grant, Instant now);
  void cancel_set(Id id, Reason reason, Instant now);
  void wake_runs_that_have_room(Instant now);
  void fire_timers(Instant now);
  Instant next_timer() const { return timers_.empty() ? never : timers_.begin()->first; }

  std::vector<ReadyTask> take_tasks() { return std::exchange(tasks_, {}); }
  bool take_stale_tasks() {
    return std::exchange(has_stale_tasks_, false);
  }  // true: some are no longer wanted

  // What the account can still reserve, which is negative when it is overdrawn. Nullopt if nothing limits it.
  std::optional<Money> get_available_money(Id account) const;

  // A commit takes what has changed, and gives back the slices that are idle or that take a set well past
  // its `quota` of active runs. One commit is under way at a time.
  using Quota = std::function<std::int64_t(const ResidentSet&)>;
  bool has_changes() const;
  std::vector<store::SetChanges> begin_commit(const Quota& quota);
  void end_commit(const std::map<Id, std::optional<Money>>& available);

  // What the set runs that go over lists of outputs need read.
  std::vector<store::PageRequest> page_requests() const;

  const Sets& sets() const { return sets_; }
  std::shared_ptr<Resident> find(Id run) const;  // null unless it is here
  std::int64_t size() const { return std::ssize(residents_); }

 private:
  struct AccountMoney {
    std::optional<Money> available;  // as of the last commit
    Money committing;                // what the commit under way takes from that, and the next one
    Money unsaved;
  };

  void note_change(const std::shared_ptr<Resident>& resident, core::Journal entries);
  void set_aside_for_memory(Resident& resident);
  void keep_books(Resident& resident);
  void evict(Resident& resident);
  store::RunChange take_change(Resident& resident);
  std::vector<store::Release> release_slices(ResidentSet& set, std::int64_t quota);
  Instant evict_slice(const ResidentSlice& slice);

  const PublicIds& ids_;
  MemoryBudget memory_;
  std::set<Id> sets_waiting_for_memory_;
  std::set<Id> runs_needing_pages_;
  Sets sets_;
  std::map<Id, std::shared_ptr<Resident>> residents_;
  std::set<std::pair<Instant, Id>> timers_;
  std::map<Id, AccountMoney> money_;  // by account

  std::vector<std::shared_ptr<Resident>> changed_;
  std::int64_t begun_commits_ = 0;
  std::int64_t durable_commits_ = 0;
  bool has_idle_slice_ = false;

  std::vector<ReadyTask> tasks_;
  std::vector<ReadyTask> tasks_after_this_commit_;
  std::vector<ReadyTask> tasks_after_next_commit_;
  bool has_stale_tasks_ = false;
};

}  // namespace otium::engine
