#include "http/server.h"

#include <microhttpd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "http/delayed_closer.h"
#include "http/exchange.h"
#include "http/listener.h"
#include "http/workers.h"

namespace otium::http {
namespace {

constexpr std::size_t cleanup_threads = 8;
constexpr unsigned spare_connections = 64;  // for those that were evicted and are not closed yet

std::optional<std::string_view> value_named(const Headers& values, std::string_view name) {
  const auto found = std::ranges::find(values, name, &Headers::value_type::first);
  if (found == values.end()) return std::nullopt;
  return found->second;
}

}  // namespace

std::optional<std::string_view> RequestHead::header(std::string_view lower_case_name) const {
  return value_named(headers, lower_case_name);
}

std::optional<std::string_view> RequestHead::parameter(std::string_view name) const {
  return value_named(query, name);
}

struct Server::State final : ExchangeHost {
  State(Options options, Handler handler, Listener listener)
      : options(std::move(options)), handler(std::move(handler)), listener(std::move(listener)) {}
  ~State() { close(listener.socket); }

  bool stopping() const override { return is_stopping; }
  void close_later(MHD_Connection* connection) override { delayed_closer.hold(socket_of(connection)); }
  bool draining() const override { return is_draining; }

  void note_progress(MHD_Connection* connection) override {
    const auto found = last_progress.find(connection);
    if (found != last_progress.end()) found->second = ++progress_count;
  }

  bool suspend(MHD_Connection* connection) override {
    {
      const std::lock_guard lock(mutex);
      if (is_stopping) return false;
      ++suspended;
    }
    MHD_suspend_connection(connection);
    return true;
  }

  void resume(MHD_Connection* connection) override {
    MHD_resume_connection(connection);
    count(suspended, -1);
  }

  void count(int& counter, int change) {
    const std::lock_guard lock(mutex);
    counter += change;
    changed.notify_all();
  }

  // Closes the connection that has gone longest without progress. Part of a head does not count as progress,
  // so a client cannot keep its place by sending one slowly.
  void evict_quietest() {
    auto quietest = last_progress.end();
    for (auto each = last_progress.begin(); each != last_progress.end(); ++each) {
      if (quietest != last_progress.end() && quietest->second < each->second) continue;
      const auto* info = MHD_get_connection_info(each->first, MHD_CONNECTION_INFO_CONNECTION_SUSPENDED);
      if (info->suspended == MHD_NO) quietest = each;
    }
    if (quietest == last_progress.end()) return;
    shutdown(socket_of(quietest->first), SHUT_RDWR);
    last_progress.erase(quietest);
  }

  static void on_connection(void* self, MHD_Connection* connection, void**,
                            MHD_ConnectionNotificationCode event) {
    State& state = *static_cast<State*>(self);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
      if (state.last_progress.size() >= state.options.max_connections) state.evict_quietest();
      state.last_progress.emplace(connection, ++state.progress_count);
    } else {
      state.last_progress.erase(connection);
    }
  }

  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path, const char* method,
                               const char*, const char* piece, std::size_t* piece_size, void** exchange) {
    State& state = *static_cast<State*>(self);
    if (*exchange == nullptr) {
      *exchange = new Exchange(state, connection, method, path, state.handler);
      state.count(state.exchanges, 1);
    }
    return static_cast<Exchange*>(*exchange)->step(piece, *piece_size) ? MHD_YES : MHD_NO;
  }

  static void on_request_end(void* self, MHD_Connection*, void** exchange, MHD_RequestTerminationCode) {
    if (*exchange == nullptr) return;
    State& state = *static_cast<State*>(self);
    // A responder that was cut short may block while it cleans up.
    state.cleanup.post(0,
                       [ended = static_cast<Exchange*>(std::exchange(*exchange, nullptr))] { delete ended; });
    state.count(state.exchanges, -1);
  }

  MHD_Daemon* start_daemon() {
    const bool tls = !options.certificate_pem.empty();
    const unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | (tls ? MHD_USE_TLS : 0);
    // clang-format off
    return MHD_start_daemon(flags, 0, nullptr, nullptr, on_request, this,
        MHD_OPTION_LISTEN_SOCKET, listener.socket,
        MHD_OPTION_CONNECTION_LIMIT, options.max_connections + spare_connections,
        MHD_OPTION_CONNECTION_TIMEOUT, static_cast<unsigned>(seconds(options.idle_timeout)),
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, this,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, this,
        tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, options.certificate_pem.c_str(),
        MHD_OPTION_HTTPS_MEM_KEY, options.key_pem.c_str(),
        MHD_OPTION_HTTPS_PRIORITIES, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1",
        MHD_OPTION_END);
    // clang-format on
  }

  const Options options;
  const Handler handler;
  const Listener listener;
  MHD_Daemon* daemon = nullptr;

  std::unordered_map<MHD_Connection*, std::uint64_t> last_progress;  // this and the next: network thread only
  std::uint64_t progress_count = 0;
  std::atomic<bool> is_draining = false;

  std::mutex mutex;  // held to change the three below
  std::condition_variable changed;
  int exchanges = 0;
  int suspended = 0;
  std::atomic<bool> is_stopping = false;

  DelayedCloser delayed_closer;
  Workers cleanup{{.threads = cleanup_threads}};
};

Result<std::unique_ptr<Server>> Server::start(Options options, Handler handler) {
  Listener listener = TRY(listen_on(options.listen));
  auto state = std::make_unique<State>(std::move(options), std::move(handler), std::move(listener));
  state->daemon = state->start_daemon();
  if (state->daemon == nullptr) {
    return fail(
        Fault::invalid, "cannot_listen",
        state->options.certificate_pem.empty()
            ? "the HTTP server could not start"
            : "TLS could not start: the certificate and its key must be PEM files that belong together");
  }
  return std::unique_ptr<Server>(new Server(std::move(state)));
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}

Server::~Server() {
  State& state = *state_;
  state.is_draining = true;
  MHD_quiesce_daemon(state.daemon);
  shutdown(state.listener.socket, SHUT_RDWR);
  {
    std::unique_lock lock(state.mutex);
    state.changed.wait_for(lock, state.options.drain_timeout, [&] { return state.exchanges == 0; });
    // libmicrohttpd cannot stop while a connection is suspended.
    state.is_stopping = true;
    state.changed.wait(lock, [&] { return state.suspended == 0; });
  }
  MHD_stop_daemon(state.daemon);
}

const std::string& Server::address() const { return state_->listener.address; }

}  // namespace otium::http
