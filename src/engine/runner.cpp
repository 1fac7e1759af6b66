#include "engine/runner.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "backend/simulated_reply.h"
#include "base/log.h"
#include "engine/batches/keeper_thread.h"
#include "engine/committer.h"
#include "engine/engine.h"
#include "engine/shortcuts/keeper.h"
#include "http/multiplexer_thread.h"

namespace otium::engine {
namespace {

using Stopwatch = std::chrono::steady_clock;

// A commit costs much the same whatever it holds, so a busy engine lets answers gather.
constexpr Duration commit_spacing = 10ms;
constexpr Duration busy_overview_spacing = 250ms;
constexpr Duration idle_overview_spacing = 1s;
constexpr Duration retry_spacing = 500ms;

class RealNetwork final : public Network {
 public:
  explicit RealNetwork(const config::Config& config) : multiplexer_(config.egress_allow) {}

  void start(Outgoing outgoing) override {
    if (!outgoing.is_simulated) return multiplexer_.start(outgoing.ticket, std::move(outgoing.call));
    const plan::Step* step = outgoing.task ? &outgoing.task->step() : nullptr;
    simulated_.push_back({outgoing.ticket, backend::simulate(outgoing.call, step)});
  }
  void abandon(Ticket ticket) override { multiplexer_.abandon(ticket); }
  void interrupt() { multiplexer_.interrupt(); }

  std::vector<http::Multiplexer::Finished> wait(Duration patience) {
    auto finished = multiplexer_.wait(simulated_.empty() ? patience : Duration::zero());
    std::ranges::move(std::exchange(simulated_, {}), std::back_inserter(finished));
    return finished;
  }

 private:
  http::MultiplexerThread multiplexer_;
  std::vector<http::Multiplexer::Finished> simulated_;
};

}  // namespace

struct Runner::State {
  State(const config::Config& config, store::Database& database, store::Vault& vault, Clock clock)
      : config(config),
        vault(vault),
        clock(std::move(clock)),
        alone(database.kind() == store::Database::Kind::sqlite),
        network(config),
        committer(database, vault, [this] { network.interrupt(); }) {
    start_engine();
    thread = std::jthread([this](const std::stop_token& stop) { run(stop); });
    batch_keeper = start_batch_keeper(
        config, database, vault, this->clock, [this] { return engine_id.load(); }, [this] { wake(); });
    shortcut_keeper =
        std::jthread([this, &database](const std::stop_token& stop) { keep_shortcuts(database, stop); });
  }

  void keep_shortcuts(store::Database& database, const std::stop_token& stop) {
    ShortcutKeeper keeper(
        {config, database, vault, clock, [this] { wake(); }, [&] { return stop.stop_requested(); }});
    keep_until_stopped(stop, clock, config.timers.poll_interval, [&] { return keeper.work(engine_id); });
  }

  void wake() {
    woken = true;
    network.interrupt();
  }

  void start_engine() {
    const Id predecessor = engine ? engine->id() : 0;
    engine.emplace(Engine::Setup{config, vault.ids(), network, statistics, alone, predecessor});
  }

  void run(const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] { network.interrupt(); });
    while (!stop.stop_requested()) turn();

    draining = true;
    const auto deadline = Stopwatch::now() + config.timers.drain_timeout;
    while (engine->calls_in_flight() > 0 && Stopwatch::now() < deadline) turn();
    resigning = true;
    while (!has_resigned && !failure) turn();
  }

  void turn() {
    for (auto& [ticket, reply] : network.wait(patience())) engine->receive(ticket, std::move(reply), clock());
    if (auto outcome = committer.take_outcome()) conclude_commit(*std::move(outcome));
    if (woken.exchange(false) || Stopwatch::now() >= overview_at) request_overview();
    engine->pause(draining || failure);
    engine->work(clock());
    if (Stopwatch::now() >= commit_at) start_commit();

    const std::lock_guard lock(mutex);
    published = statistics;
    misconfiguration = engine->misconfiguration();
  }

  Duration patience() const {
    const Instant now = clock();
    const bool has_commit =
        retry_is_due || engine->has_commit(now) || (resigning && !engine->is_committing());
    const auto next = has_commit ? std::min(commit_at, overview_at) : overview_at;
    const auto until_next = std::chrono::ceil<Duration>(next - Stopwatch::now());
    return std::max(std::min(until_next, engine->next_timer(now) - now), Duration::zero());
  }

  void request_overview() {
    engine->request_overview();
    const bool is_idle = alone && engine->runs().size() == 0;
    overview_at = Stopwatch::now() + (is_idle ? idle_overview_spacing : busy_overview_spacing);
  }

  void start_commit() {
    if (std::exchange(retry_is_due, false)) return committer.retry();
    if (resigning && !engine->is_committing()) {
      is_resignation = true;
      committer.submit(engine->resign(clock()));
    } else if (engine->has_commit(clock())) {
      committer.submit(engine->begin_commit(clock()));
      commit_at = Stopwatch::now() + commit_spacing;
    }
  }

  void conclude_commit(Result<store::Receipt> outcome) {
    if (outcome) {
      if (failure) log::info("commits succeed again");
      set_failure(std::nullopt);
      has_resigned = is_resignation;
      engine_id = outcome->engine;
      return engine->end_commit(*std::move(outcome), clock());
    }
    ++statistics.failed_commits;
    if (outcome.error().code == store::engine_fenced) {
      log::warn("the engine lost its lease, and starts over", {{"engine", engine->id()}});
      return start_engine();
    }
    if (!failure)
      log::error("a commit failed; work waits until one succeeds", {{"cause", outcome.error().message}});
    set_failure(std::move(outcome.error()));
    retry_is_due = true;
    commit_at = Stopwatch::now() + retry_spacing;
  }

  void set_failure(std::optional<Error> error) {
    const std::lock_guard lock(mutex);
    failure = std::move(error);
  }

  const config::Config& config;
  store::Vault& vault;
  const Clock clock;
  const bool alone;
  RealNetwork network;
  Committer committer;
  Statistics statistics;
  std::optional<Engine> engine;

  Stopwatch::time_point commit_at;
  Stopwatch::time_point overview_at;
  bool retry_is_due = false;
  bool draining = false;
  bool resigning = false;
  bool is_resignation = false;  // the commit under way
  bool has_resigned = false;

  // What other threads see. Only the engine's thread writes those below the mutex.
  std::atomic<bool> woken = false;
  std::atomic<Id> engine_id = 0;
  mutable std::mutex mutex;
  std::optional<Error> failure;
  Statistics published;
  std::optional<Misconfiguration> misconfiguration;

  std::jthread thread;
  std::jthread batch_keeper;
  std::jthread shortcut_keeper;
};

Runner::Runner(const config::Config& config, store::Database& database, store::Vault& vault, Clock clock)
    : state_(std::make_unique<State>(config, database, vault, std::move(clock))) {}

Runner::~Runner() = default;

void Runner::wake() { state_->wake(); }

Result<> Runner::health() const {
  const std::lock_guard lock(state_->mutex);
  if (state_->failure) return Failure(*state_->failure);
  return {};
}

Statistics Runner::statistics() const {
  const std::lock_guard lock(state_->mutex);
  return state_->published;
}

std::optional<Misconfiguration> Runner::misconfiguration() const {
  const std::lock_guard lock(state_->mutex);
  return state_->misconfiguration;
}

}  // namespace otium::engine
