#include "otiumd/serve.h"

#include <sys/resource.h>

#include <csignal>
#include <utility>

#include <fmt/core.h>

#include "api/gateway.h"
#include "base/files.h"
#include "base/log.h"
#include "http/server.h"
#include "service/host/instance.h"

namespace otium::otiumd {
namespace {

// Threads inherit the mask, so these signals go only to whoever waits for them.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void raise_open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Result<http::Server::Options> server_options(const config::Config& config) {
  http::Server::Options options{.listen = config.listen};
  if (config.tls) {
    options.certificate_pem = TRY(read_whole_file(config.tls->certificate_file));
    options.key_pem = TRY(read_whole_file(config.tls->key_file));
    if (options.certificate_pem.empty()) {
      return fail(Fault::invalid, "cannot_listen", config.tls->certificate_file + " is empty");
    }
  }
  return options;
}

void announce(const config::Config& config, const std::string& address) {
  const bool embedded = config.database.empty();
  log::info("listening", {{"address", address},
                          {"url", fmt::format("{}://{}", config.tls ? "https" : "http", address)},
                          {"store", embedded ? "sqlite" : "postgresql"},
                          {"data_dir", embedded ? Json(config.data_dir) : Json()}});
  for (const config::Pool& pool : config.pools) {
    if (pool.is_simulated()) {
      log::warn("the backend is simulated: answers are placeholders", {{"pool", pool.name}});
    } else if (pool.urls.empty()) {
      log::warn("no backend is set, so model steps will be held: give --backend URL or --config FILE",
                {{"pool", pool.name}});
    }
  }
}

}  // namespace

Result<> serve(const config::Config& config) {
  const sigset_t stop_signals = block_stop_signals();
  // A closed socket or a file size limit is an error to report, and no reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  raise_open_file_limit();

  const http::Server::Options options = TRY(server_options(config));
  const auto instance = TRY(service::Instance::open(config, store::DiskReserve::kept));
  instance->start();
  api::Gateway gateway(*instance);
  const auto server = TRY(http::Server::start(
      options, [&](http::RequestHead head) { return gateway.responder_for(std::move(head)); }));
  announce(config, server->address());

  int signal = 0;
  sigwait(&stop_signals, &signal);
  log::info("draining", {{"signal", signal == SIGTERM ? "SIGTERM" : "SIGINT"}});
  return {};
}

}  // namespace otium::otiumd
