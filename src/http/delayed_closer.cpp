#include "http/delayed_closer.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace otium::http {
namespace {

constexpr std::chrono::seconds close_delay{30};
constexpr std::size_t max_delayed_sockets = 128;
constexpr int discard_poll_milliseconds = 20;

// False once the client has closed its side.
bool discard_input(int socket) {
  std::array<char, 65536> waste;
  const ssize_t count = recv(socket, waste.data(), waste.size(), MSG_DONTWAIT);
  return count > 0 || (count < 0 && errno == EAGAIN);
}

}  // namespace

DelayedCloser::DelayedCloser() : thread_([this](const std::stop_token& stop) { run(stop); }) {}

DelayedCloser::~DelayedCloser() {
  thread_.request_stop();
  thread_.join();
  for (const Held& held : held_) close(held.socket);
}

void DelayedCloser::hold(int socket) {
  const std::lock_guard lock(mutex_);
  if (held_.size() == max_delayed_sockets) return;
  const int duplicate = fcntl(socket, F_DUPFD_CLOEXEC, 0);
  if (duplicate < 0) return;
  held_.push_back({duplicate, std::chrono::steady_clock::now() + close_delay});
  changed_.notify_one();
}

void DelayedCloser::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !held_.empty(); }) && !stop.stop_requested()) {
    std::vector<pollfd> sockets;
    sockets.reserve(held_.size());
    for (const Held& held : held_) sockets.push_back({.fd = held.socket, .events = POLLIN});
    lock.unlock();
    poll(sockets.data(), sockets.size(), discard_poll_milliseconds);
    lock.lock();
    std::erase_if(held_, [now = std::chrono::steady_clock::now()](const Held& held) {
      if (now < held.until && discard_input(held.socket)) return false;
      close(held.socket);
      return true;
    });
  }
}

}  // namespace otium::http
