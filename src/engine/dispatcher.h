#pragma once

#include <map>
#include <optional>

#include "backend/dialect.h"
#include "engine/blame.h"
#include "engine/fallbacks/request_fallbacks.h"
#include "engine/lanes.h"
#include "engine/misconfiguration.h"
#include "engine/network.h"
#include "engine/spending/cost_limiter.h"
#include "engine/statistics.h"
#include "engine/working_set.h"

namespace otium::engine {

// Turns tasks into calls, and what comes back into events or into another try.
class Dispatcher {
 public:
  Dispatcher(Lanes& lanes, WorkingSet& runs, CostLimiter& cost_limiter, RequestFallbacks& fallbacks,
             Network& network, const PublicIds& ids, Statistics& statistics, bool shares_calls)
      : lanes_(lanes),
        runs_(runs),
        cost_limiter_(cost_limiter),
        fallbacks_(fallbacks),
        network_(network),
        ids_(ids),
        statistics_(statistics),
        shares_calls_(shares_calls) {}
  ~Dispatcher();

  // Queues the tasks that have become ready, and drops those that are no longer wanted.
  void collect(std::vector<ReadyTask> tasks, Instant now);
  void send(Instant now);

  // A machine that has vanished may never close its connections, so its calls are taken back.
  void recall_from_closed_pools(Instant now);

  // Each takes what came of a call. A ticket that was abandoned is ignored.
  void receive(Ticket ticket, http::Reply reply, Instant now);
  void receive(Ticket ticket, backend::CallResult result, Instant now, const backend::RateReport& rates = {});

  Instant next_timer(Instant now) const;
  std::vector<store::Backlog> backlog(Instant now);
  std::int64_t calls_in_flight() const { return std::ssize(calls_); }

  // The first that was found, if any.
  const std::optional<Misconfiguration>& misconfiguration() const { return misconfiguration_; }

 private:
  struct Resting {
    ReadyTask task;
    std::string trouble;  // to show as a hold, for a task that may be tried until its run expires
  };

  struct Call {
    Lane& lane;
    Route& route;
    std::size_t server = 0;
    ReadyTask task;
    std::vector<ReadyTask> companions;    // of an `embed` step, whose texts follow that of `task`
    std::vector<std::size_t> text_bytes;  // of all those texts
    plan::Prefix shared;                  // these two as in CallQueue::Pick
    std::optional<CallQueue::Token> token;
    std::optional<int> slot;
    Instant sent_at;
    Instant steady_sent_at;
    std::int64_t model_round = 0;  // of the two throttles
    std::int64_t lane_round = 0;
    std::size_t request_bytes = 0;
    std::size_t weight = 0;  // the bytes of its request, and those of a reply that is known to be large
    core::AnswererId answerer = 0;
    Pacer::Charge charge;
    RequestVariant variant;
    bool requests_flex = false;
    bool is_probe = false;    // it is the one call that tests its server
    bool is_canary = false;   // then `task` is the one whose failure led to it, and is not being sent
    bool frees_lane = false;  // as a canary that is answered
    // Set when `task` pays for this canary and waits for it: how long the task then rests.
    std::optional<Duration> task_delay;

    Pool& pool() const { return *route.pool; }
    PooledModel& model() const { return *route.pooled; }
    ServerHealth& health() const { return pool().health(route.model_key, server); }
    const backend::Dialect& dialect() const { return *pool().settings().dialect; }
    RequestFallbacks::ModelName model_name() const { return {pool().settings().name, route.model}; }
    SlotNumbers::User slot_user() const { return {lane.queue.get(), token.value()}; }
    backend::Target target() const;
  };

  Instant steady(Instant now);
  void start_task(Lanes::Turn turn, Instant now);
  bool take_up(const ReadyTask& task, Instant now);
  http::Call prepare_model_call(Call& call, Instant now);
  void start(Call call, http::Call request, Instant now);
  void finish(const Call& call);
  void split_call(Call call, Instant now);
  void on_vectors(Call call, const core::Answer& answer, Instant now);
  void refuse(const ReadyTask& task, core::Refusal refusal, Instant sent_at, Instant now);
  void note_answer(const Call& call, Instant now);
  bool note_rates(const Call& call, const backend::CallResult& result, const backend::RateReport& rates,
                  Instant now);
  void on_flex_failure(Call call, const backend::CallFailure& failure, Instant now);
  void on_refusal(Call call, core::Refusal refusal, Instant now);
  void on_failure(Call call, const backend::CallFailure& failure, Instant now);
  void on_canary_failure(const Call& canary, const backend::CallFailure& failure, Instant now);
  Evidence gather_evidence(const Call& call, int status, Instant now);
  void suspend_server(const Call& call, const backend::CallFailure& failure, Instant now);
  void slow_model(const Call& call, const backend::CallFailure& failure, Duration pause, Instant now);
  bool start_canary(const Call& failed, bool frees_lane, std::optional<Duration> task_delay, Instant now);
  void resume_after_canary(const Call& canary, const core::Answer* answer, Instant now);
  void charge_unanswered_call(const Call& call, Reason reason, Instant now);
  void try_again(ReadyTask task, Duration after, Instant now, std::string trouble = {});

  Lanes& lanes_;
  WorkingSet& runs_;
  CostLimiter& cost_limiter_;
  RequestFallbacks& fallbacks_;
  Network& network_;
  const PublicIds& ids_;
  Statistics& statistics_;
  bool shares_calls_;
  std::map<Ticket, Call> calls_;
  std::multimap<Instant, Resting> resting_;  // failed tasks, by when they are queued again
  std::optional<Misconfiguration> misconfiguration_;

  // Pauses are timed on a clock that never goes back, so that setting the real one back cannot prolong them.
  Instant last_seen_;
  Duration lost_time_{};
};

}  // namespace otium::engine
