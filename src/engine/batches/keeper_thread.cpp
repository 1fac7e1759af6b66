#include "engine/batches/keeper_thread.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "engine/batches/keeper.h"
#include "http/client.h"

namespace otium::engine {
namespace {

constexpr Duration grace_for_last_call = 3s;

// Each call has a connection of its own. On one that was kept and has died, libcurl sends a request again.
class RealTransport final : public http::Transport {
 public:
  explicit RealTransport(std::stop_token stop) : stop_(std::move(stop)) {}

  http::Reply send(const http::Call& call) override { return client().send(call); }
  http::Reply send(const http::Call& call, const http::StreamedBody& body) override {
    return client().send(call, body);
  }
  http::Reply download(const http::Call& call, const http::Client::Sink& sink) override {
    return client().download(call, sink);
  }

 private:
  http::Client client() {
    return http::Client({.is_cancelled = [this] {
      if (!stop_.stop_requested()) return false;
      const auto now = std::chrono::steady_clock::now();
      if (!stopped_at_) stopped_at_ = now;
      return now - *stopped_at_ > grace_for_last_call;
    }});
  }

  std::stop_token stop_;
  std::optional<std::chrono::steady_clock::time_point> stopped_at_;
};

}  // namespace

void keep_until_stopped(const std::stop_token& stop, const Clock& clock, Duration poll_interval,
                        const std::function<Instant()>& work) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) {
    const Instant next = work();
    stopped.wait_for(lock, stop, std::min(next - clock(), poll_interval), [] { return false; });
  }
}

std::jthread start_batch_keeper(const config::Config& config, store::Database& database, store::Vault& vault,
                                Clock clock, std::function<Id()> engine_id,
                                std::function<void()> wake_engine) {
  return std::jthread([&config, &database, &vault, clock = std::move(clock), engine_id = std::move(engine_id),
                       wake_engine = std::move(wake_engine)](const std::stop_token& stop) {
    RealTransport transport(stop);
    BatchKeeper keeper({config, database, vault, transport, clock, wake_engine});
    keep_until_stopped(stop, clock, config.timers.poll_interval,
                       [&] { return keeper.work(engine_id(), [&] { return stop.stop_requested(); }); });
  });
}

}  // namespace otium::engine
