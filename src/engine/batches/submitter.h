#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "config/config.h"
#include "engine/fallbacks/request_fallbacks.h"
#include "engine/spending/cost_limiter.h"
#include "engine/spending/reuse_filter.h"
#include "engine/working_set.h"

namespace otium::engine {

// An engine's part in provider batches. It takes the tasks that are to go there out of the way to the
// dispatcher, hands them to the store with the next commit, and applies what came of them.
class Submitter {
 public:
  Submitter(WorkingSet& runs, const ReuseFilter& reuse, CostLimiter& cost_limiter,
            RequestFallbacks& fallbacks, const config::Config& config);

  // Takes tasks that need a call, keeps those that may go to a batch, and gives the others.
  std::vector<ReadyTask> divert(std::vector<ReadyTask> tasks);

  // Submits as many of the kept tasks as the next commit has room for, and gives those that must be sent
  // directly after all. Not while a commit is being put together: its lookups would find a request neither in
  // flight nor in the store.
  std::vector<ReadyTask> submit_waiting(Instant now);

  // Has the task wait for an equal request in a provider batch. False if it could then miss its deadline.
  bool follow(const ReadyTask& task, const store::SubmittedRequest& request, Instant now);

  // To be called with every receipt. The calls' runs must be in the working set, unless they have ended.
  void collect(std::vector<store::DueCall> due_calls, Instant now);

  bool has_waiting() const { return !waiting_.empty(); }
  bool has_changes() const { return !collected_.empty() || has_waiting(); }
  // To be called just before the commit takes the working set's changes.
  void begin_commit(store::Commit& commit);

 private:
  // A product whose home is a pool with `batch_api`.
  struct Home {
    const plan::Product& product;
    const config::Pool& pool;
  };

  std::optional<Home> home_of(const ReadyTask& task) const;
  store::DirectPlan direct_plan(const ResidentSet& set, const config::Pool& pool) const;
  store::Submissions& submissions_for(const ReadyTask& task, const Home& home);
  bool submit(const ReadyTask& task, Instant now);
  void apply_fallbacks(core::Collected& event, const ReadyTask& task, const store::ProviderBatch& batch,
                       Instant now);
  bool apply(store::DueCall& due, Instant now);
  store::ProviderCall hand_over(const ReadyTask& task, core::Submission submission, Money stake, Instant now);

  WorkingSet& runs_;
  const ReuseFilter& reuse_;
  CostLimiter& cost_limiter_;
  RequestFallbacks& fallbacks_;
  const config::Config& config_;
  const bool has_batch_pools_;

  std::deque<ReadyTask> waiting_;  // for room in a commit
  std::size_t bytes_ = 0;          // of the next commit's lines
  std::vector<store::Submissions> submissions_;
  std::vector<store::Follower> followers_;
  std::map<Id, store::DueCall> due_;  // by id, until they can be applied
  std::vector<store::ProviderCall> collected_;
};

}  // namespace otium::engine
