#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "engine/batches/errand.h"
#include "store/vault.h"

namespace otium::engine {

// Takes provider batches to their providers and back. It decides when each is to move, and an Errand moves
// it. It has no thread of its own, and all that it must not forget is in the store.
//
// Every process has one, but only the keeper beside the oldest engine acts. A keeper that has lost that place
// without knowing is stopped by the revision of the batch.
class BatchKeeper {
 public:
  struct Setup {
    const config::Config& config;
    store::Database& database;
    store::Vault& vault;
    http::Transport& transport;
    Clock clock;
    std::function<void()> wake_engine;  // there are calls to collect
  };
  explicit BatchKeeper(Setup setup) : setup_(std::move(setup)) {}

  // Makes one move with each batch that is due for one, and gives the time of the next. It blocks while it
  // talks to providers, and leaves off early once `should_stop`. `engine` is this process's.
  Instant work(Id engine, const std::function<bool()>& should_stop = {});

 private:
  struct Schedule {
    Instant next_at;
    Instant set_at;  // when that was decided
    int failures = 0;
    BatchErrorCounts error_counts;
    bool must_stop = false;
    // Since its run set was cancelled or expired. It counts pauses, so that a machine that has slept or a
    // clock that was set does not end the wait.
    Duration waited_in_vain{};
  };

  void tend(store::ProviderBatch& batch, std::span<const store::ProviderBatch> batches, Schedule& schedule);
  Result<Errand::Progress> move(store::ProviderBatch& batch, std::span<const store::ProviderBatch> batches,
                                Schedule& schedule);
  Result<Errand::Progress> close(store::ProviderBatch& batch, const Schedule& schedule);
  Result<Errand::Progress> abandon(store::ProviderBatch& batch, std::string_view why);
  void record_error(const store::ProviderBatch& batch, const Error& error);
  config::BatchApi settings_for(const store::ProviderBatch& batch) const;

  Setup setup_;
  std::map<Id, Schedule> schedules_;
  std::map<std::pair<std::string, std::string>, ProviderQueue> queues_;  // by pool and model
};

}  // namespace otium::engine
