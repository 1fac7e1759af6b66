#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/pool.h"
#include "engine/queues/call_queue.h"

namespace otium::engine {

// Where a lane's calls can go, and how they fare there.
struct Route {
  Pool* pool = nullptr;  // null for a product that the catalog no longer has
  std::string model;
  std::string model_key;  // names the model at one endpoint, which a server may lack while it has the others
  core::AnswererId answerer = 0;
  PooledModel* pooled = nullptr;  // null when the pool is
  plan::RequestEdits edits;
  core::Tariff tariff;
  std::int64_t in_flight = 0;
  bool has_left_flex = false;  // See flex/flex_tier.h.

  // Slows this lane alone, while most of its calls fail; see blame.h.
  Throttle throttle{1};
  int failures = 0;
  Instant slowed_at = Evidence::long_ago;
  std::string slowed_by;

  void reset_throttle();  // requires a pool
  bool has_room(Instant now) const {
    return in_flight < throttle.limit() && now >= throttle.paused_until() && pooled->has_room(now);
  }
};

// The work of one run set for one product, or for one tool endpoint.
struct Lane {
  struct Load {
    std::int64_t queued = 0;
    std::int64_t in_flight = 0;
  };

  std::shared_ptr<const ResidentSet> set;
  std::string name;  // of the product or the endpoint
  bool is_tool = false;
  std::string cache_salt;
  Route home;
  Route overflow;
  std::unique_ptr<CallQueue> queue;
  std::map<int, Load> loads;  // by step
  Load total;
  bool was_used = false;             // since the engine last asked for its shares
  Instant unanswered_since = never;  // from its first call, or its last answer, while more are awaited

  void count(int step, Load change);
};

// All the work that waits for a call, and whose turn it is: accounts share a pool evenly, and each account's
// earliest deadline goes first. The smallest set behind a much larger one of the same window gets every other
// turn.
class Lanes {
 public:
  struct Turn {
    Lane& lane;
    Route& route;
    CallQueue::Pick pick;
  };

  // An engine that is not `alone` sends nothing to a pool until an overview has given it a share.
  Lanes(const config::Config& config, bool alone);

  void push(ReadyTask task);

  // Takes the next task for the pool off its queue; nullopt when there is none, or no room for one.
  std::optional<Turn> next_turn(Pool& pool, Instant now);

  // `change` is 1 when a call starts and -1 when it ends.
  void count_call(Lane& lane, Route& route, std::size_t server, int step, std::size_t request_bytes,
                  int change);

  void prune();        // drops the tasks that are no longer wanted
  void retire_idle();  // drops the lanes of sets that have left the working set

  const config::Timers& timers() const { return config_.timers; }
  const config::Config& config() const { return config_; }
  const std::vector<Pool*>& pools() const { return pools_; }
  Instant next_timer(Instant now) const;

  // How many tasks the set's pools could take at a time.
  std::int64_t capacity_for(const ResidentSet& set) const;

  // Why the task's model takes nobody's calls. Empty if it does, and for a tool's task.
  std::string model_outage_for(const ReadyTask& task, Instant now);

  // True when the step's calls wait for something other than a free slot.
  bool is_stalled(const store::Backlog& step) const;
  std::vector<store::Backlog> backlog(Instant now) const;
  std::vector<store::ShareRequest> share_requests();
  std::vector<Id> tool_accounts() const;
  void obey(const store::Overview& overview);

  // True once after a new lane has come to need what only an overview gives.
  bool take_need_for_overview() { return std::exchange(needs_overview_, false); }

  // Requires a tool lane that has had its turn. Null when its endpoint is not registered.
  const store::Destination* destination_of(const Lane& lane) const;

 private:
  // One account's lanes on one pool.
  struct AccountQueue {
    std::vector<Lane*> lanes;  // by deadline
    std::int64_t in_flight = 0;
    std::uint64_t served_at = 0;     // the number of its last turn, to break ties
    std::int64_t request_bytes = 0;  // of its calls in flight
    bool served_small = false;       // its last turn went to a small set
  };
  using AccountQueues = std::map<Id, AccountQueue>;  // by account

  Lane& lane_for(const ReadyTask& task);
  Route route_to(std::string_view product, const plan::Placement& placement, plan::Endpoint endpoint);
  Pool& tool_pool(Id account, const std::string& endpoint);
  Route* route_with_room(Lane& lane, Pool& pool, Instant now);
  std::optional<Turn> next_turn_of(Lane& lane, Pool& pool, Instant now);
  std::optional<Turn> next_turn_of(AccountQueue& account, Pool& pool, Instant now);

  const config::Config& config_;
  bool alone_;
  std::map<std::string, Pool, std::less<>> model_pools_;
  std::map<std::pair<Id, std::string>, Pool> tool_pools_;
  std::vector<Pool*> pools_;
  std::map<const Pool*, AccountQueues> accounts_;
  std::map<std::tuple<const ResidentSet*, std::optional<plan::Endpoint>, std::string>, Lane, std::less<>>
      lanes_;  // a tool has no Endpoint
  std::map<Id, std::vector<store::ToolRecord>> tools_;
  std::uint64_t turns_ = 0;
  std::int64_t request_bytes_ = 0;  // of all calls in flight
  bool needs_overview_ = false;
  std::vector<std::int64_t> room_;  // kept to spare an allocation for each call
  std::vector<AccountQueue*> in_turn_;
};

}  // namespace otium::engine
