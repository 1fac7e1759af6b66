#pragma once

#include <optional>
#include <vector>

#include "engine/admission.h"
#include "engine/batches/submitter.h"
#include "engine/dispatcher.h"
#include "engine/spending/cost_limiter.h"
#include "engine/spending/reuse_filter.h"
#include "store/commit/commit.h"

namespace otium::engine {

// Works on run sets, with no thread, clock or I/O of its own. Whoever drives it passes in the time, carries
// its calls and applies its commits: the Runner in real time, rehearsals and the simulation in virtual time.
//
// When a commit is fenced, destroy the engine and make another. That is no different from a crash.
class Engine {
 public:
  struct Setup {
    const config::Config& config;
    const PublicIds& ids;
    Network& network;
    Statistics& statistics;
    bool alone = true;   // no other engine shares the store
    Id predecessor = 0;  // the id of the engine that this one replaces
    Window window;
    bool shares_calls = true;  // false: each task has a call of its own, even if another is equal
  };
  explicit Engine(const Setup& setup);

  // Fires the timers that are due and sends the calls that there is room for.
  void work(Instant now);
  Instant next_timer(Instant now) const;

  void receive(Ticket ticket, http::Reply reply, Instant now) {
    dispatcher_.receive(ticket, std::move(reply), now);
  }
  void receive(Ticket ticket, backend::CallResult result, Instant now) {
    dispatcher_.receive(ticket, std::move(result), now);
  }

  // Has the next commit renew the lease and look for new run sets, orders, money and gates.
  void request_overview() { needs_overview_ = true; }

  // One commit is under way at a time. It must be applied, and its receipt passed to `end_commit`.
  bool has_commit(Instant now) const;
  store::Commit begin_commit(Instant now);
  void end_commit(store::Receipt receipt, Instant now);

  // While it is paused it takes no new runs and sends no new calls.
  void pause(bool paused) { paused_ = paused; }

  // Its last commit, which hands back all that it owns.
  store::Commit resign(Instant now);

  Id id() const { return id_; }
  bool is_committing() const { return committing_; }
  std::int64_t calls_in_flight() const { return dispatcher_.calls_in_flight(); }
  const WorkingSet& runs() const { return runs_; }
  const std::optional<Misconfiguration>& misconfiguration() const { return dispatcher_.misconfiguration(); }

 private:
  void queue_ready_tasks(Instant now);
  store::Report report(Instant now);
  void record_model_changes(const store::Receipt& receipt);
  void obey(store::Overview overview, Instant now);
  void admit(std::vector<store::LoadedSlice> slices, Instant now);

  const config::Config& config_;
  Statistics& statistics_;
  Id predecessor_;
  WorkingSet runs_;
  ReuseFilter reuse_;
  CostLimiter cost_limiter_;
  RequestFallbacks fallbacks_;
  Submitter submitter_;
  Lanes lanes_;
  Dispatcher dispatcher_;
  Admission admission_;

  Id id_ = 0;
  std::int64_t serial_ = 0;
  bool committing_ = false;
  bool needs_overview_ = true;
  bool paused_ = false;
  bool is_resigning_ = false;
  bool has_model_conflict_ = false;
  std::set<store::ModelChange> logged_model_changes_;
  std::vector<Id> orders_done_;
  store::BacklogBySet reported_backlog_;
};

}  // namespace otium::engine
