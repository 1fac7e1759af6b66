#pragma once

#include <functional>
#include <map>
#include <vector>

#include "config/config.h"
#include "core/reuse.h"
#include "engine/working_set.h"

namespace otium::engine {

// Stands between ready tasks and their calls, and lets through only those that no stored answer serves.
//
// A task whose answer may be stored waits for the next commit to look it up, in a group with the tasks that
// the same answer would serve. If the store has nothing for them, one becomes the group's caller and goes on.
// The commit that stores the caller's answer also looks it up for the others, so they never take an answer
// that a crash could still lose. Between engines, a group calls only while it holds its row of
// `requests_in_flight`.
class ReuseFilter {
 public:
  // Unless it `reuses`, it acts as if nothing were ever stored.
  ReuseFilter(WorkingSet& runs, const config::Config& config, bool alone, bool reuses);

  // Takes the tasks that have become ready, and gives all that are now known to need a call.
  std::vector<ReadyTask> sift(std::vector<ReadyTask> tasks, Instant now);

  bool has_lookups() const { return !external_.empty() || !due_.empty(); }
  // Requires that `commit.changes` is complete.
  void begin_commit(store::Commit& commit, Instant now);
  // A task whose request is in a provider batch is offered to `follow`, and needs no call if that takes it.
  using Follow = std::function<bool(const ReadyTask&, const store::SubmittedRequest&)>;
  void end_commit(const store::Receipt& receipt, const Follow& follow, Instant now);

  // Requires `core::may_be_stored`.
  using GroupKey = std::int64_t;
  GroupKey key_of(const ReadyTask& task) const;

 private:
  using Group = std::vector<ReadyTask>;  // those that wait

  // The tasks that one query of the commit under way is for.
  struct Asked {
    std::optional<GroupKey> group;
    std::vector<ReadyTask> tasks;
  };

  void collect_finished_callers(const store::Commit& commit, Instant now);
  void ask(store::Commit& commit, Asked asked);
  void ask_for_group(store::Commit& commit, GroupKey key);
  bool serve(const ReadyTask& task, const core::StoredAnswers& stored, Instant now);
  void settle_group(GroupKey key, Group unserved, bool is_asked_elsewhere);

  WorkingSet& runs_;
  const config::Config& config_;
  core::Answerers answerers_;  // its tools are those of the account at hand
  bool alone_;
  bool reuses_;

  std::vector<ReadyTask>
      external_;  // these are in no group, since nothing waits for the answer to another park
  // Each group has a caller, or is due, or is being looked up, or waits for another engine.
  std::map<GroupKey, Group> groups_;
  std::vector<std::pair<GroupKey, ReadyTask>> callers_;
  std::vector<GroupKey> due_;
  std::vector<GroupKey> elsewhere_;
  std::vector<GroupKey> to_release_;

  std::vector<std::vector<Asked>> asked_;  // by lookup and query
  std::vector<GroupKey> asked_groups_;
  std::vector<ReadyTask> to_call_;
};

}  // namespace otium::engine
