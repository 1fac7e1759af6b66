#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "engine/blame.h"
#include "engine/pacer.h"
#include "engine/queues/slot_numbers.h"
#include "engine/throttle.h"
#include "store/commit/commit.h"

namespace otium::engine {

// Whether one server serves one model at one endpoint. While it does not, it gets one call at a time, a
// probe, to find out whether it is back.
struct ServerHealth {
  std::string outage;  // why it is down; empty while it is up
  int failed_probes = 0;
  Instant probe_at;      // when the next probe is due
  bool probing = false;  // a probe or a canary is in flight

  // As `Evidence` in blame.h describes them.
  int failures = 0;
  Instant answered_at = Evidence::long_ago;
  Instant answered_call_sent_at = Evidence::long_ago;
  Instant answered_canary_at = Evidence::long_ago;
  std::map<int, Instant> failed_innocent_at;  // by status

  bool is_up() const { return outage.empty(); }
  bool has_answered() const { return std::max(answered_at, answered_canary_at) != Evidence::long_ago; }
  void note_back();
  void note_answer(Instant sent_at, Instant now);
  void note_canary_answer(Instant now);
  void note_outage(std::string cause, Duration retry_after, Instant now);
};

// What one engine knows of one model on a pool. A provider's limits are for a model, so one that is told to
// wait holds up no other.
struct PooledModel {
  Throttle throttle;  // how many calls at a time
  Pacer pacer;        // how many in a minute
  std::string busy_cause;
  std::int64_t in_flight = 0;

  Instant ready_at() const { return std::max(throttle.paused_until(), pacer.ready_at()); }
  bool has_room(Instant now) const { return in_flight < throttle.limit() && now >= ready_at(); }
  bool is_stalled(Instant now) const;  // for long enough that users should be told why
};

// One engine's view of a pool of model servers, or of one account's tool endpoint.
class Pool {
 public:
  // An engine that is `alone` chooses the slots of servers that cache for each, if it knows their number.
  explicit Pool(config::Pool settings, bool alone = false);

  const config::Pool& settings() const { return settings_; }
  std::int64_t ceiling() const { return std::ssize(in_flight_by_server_) * settings_.max_in_flight; }
  // Whether its servers cache for each slot, and have a slot for each call in flight.
  bool keeps_calls_to_slots() const;

  std::int64_t in_flight() const { return in_flight_; }
  // A pool that starts on demand is closed until the autoscaler says that it serves.
  bool is_open() const { return !settings_.capacity || gate.serving; }
  bool has_room() const { return is_open() && in_flight_ < share; }

  // It lives as long as the pool. A tool's pool has one, with no name.
  PooledModel& model(const std::string& name);
  // Gives this engine its part of each model's rate limits. Call it when `share` has changed.
  void divide_limits(std::int64_t engines);

  // Puts each server's free slots for the model in `room`. False when there are none.
  bool find_room(const std::string& model_key, Instant now, std::vector<std::int64_t>& room);
  void count_call(std::size_t server, int change);
  SlotNumbers& slots_of(std::size_t server) { return slots_[server]; }  // none where the server chooses

  ServerHealth& health(const std::string& model_key, std::size_t server) {
    return healths(model_key)[server];
  }
  void note_failed_innocent(const std::string& model_key, std::size_t server, int status, Instant now);
  void forget_outages() { health_.clear(); }

  // Why no server takes the model's calls; empty if one does.
  std::string outage(const std::string& model_key);

  // When any server last answered a request for the model.
  Instant answered_at(const std::string& model_key);
  bool is_down_from_the_start(const std::string& model_key);
  Instant next_timer(Instant now) const;

  store::Gate gate;
  std::int64_t share = 0;  // this engine's part of the ceiling; other engines have the rest

 private:
  std::vector<ServerHealth>& healths(const std::string& model_key);

  config::Pool settings_;
  std::vector<std::int64_t> in_flight_by_server_;
  std::int64_t in_flight_ = 0;
  std::vector<SlotNumbers> slots_;                           // by server
  std::map<std::string, std::vector<ServerHealth>> health_;  // by Route::model_key
  std::map<std::string, PooledModel> models_;
};

}  // namespace otium::engine
