#pragma once

#include <map>
#include <memory>
#include <optional>

#include "engine/batches/keeper.h"
#include "engine/engine.h"
#include "engine/shortcuts/keeper.h"
#include "provider_link.h"
#include "surroundings.h"

namespace otium::simulation {

// One process: the real engine, with a network and a disk that take time and fail. Its clock is the world's.
class Replica final : engine::Network {
 public:
  // `provider` is null in a world without provider batches.
  Replica(Surroundings& world, ProviderLink* provider);
  ~Replica() { engine_.reset(); }

  // Does all that is due, and gives the time at which there will be more.
  Instant act();

  void wake() { overview_at_ = world_.now; }
  void crash();
  void freeze(Duration duration) { frozen_until_ = world_.now + duration; }

  // The world's clock was set. What is under way takes as long as it would have.
  void shift(Duration by);

  // Its calls in flight to the pool that works, unless it has lost its lease.
  std::int64_t calls_under_lease() const;

 private:
  struct Exchange {
    Instant due;
    http::Reply reply;
    bool is_to_working_pool = false;
    std::optional<engine::ReadyTask> task;  // Absent for a canary.
    Money bill;
  };
  struct Write {
    store::Commit commit;
    Instant due;
    std::optional<store::Receipt> receipt;  // applied, and on its way back
    Invariants::Bills bills;                // Of the replies that `commit` accounts for.
  };

  void start(engine::Outgoing outgoing) override;
  void abandon(engine::Ticket ticket) override { exchanges_.erase(ticket); }

  void start_process();
  void start_engine(Id predecessor);
  Instant keep_batches();
  Instant keep_shortcuts();
  Instant run_engine();
  void deliver_replies();
  void advance_write();
  http::Reply reply_to(const engine::Outgoing& outgoing) const;
  http::Reply misbehave() const;

  Surroundings& world_;
  ProviderLink* provider_;
  std::unique_ptr<store::Database> database_;
  engine::Statistics statistics_;
  std::map<engine::Ticket, Exchange> exchanges_;
  std::optional<engine::Engine> engine_;
  Invariants::Bills uncommitted_bills_;
  std::optional<Write> write_;
  bool write_has_failed_ = false;
  Instant overview_at_;
  Instant frozen_until_;
  std::optional<engine::BatchKeeper> keeper_;
  Instant keeper_at_;
  std::optional<engine::ShortcutKeeper> shortcut_keeper_;
  Instant shortcut_keeper_at_;
  bool is_stalled_ = false;
};

}  // namespace otium::simulation
