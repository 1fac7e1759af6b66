#include "http/poller.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>

#include "base/result.h"

namespace otium::http {

Poller::Poller() : epoll_(epoll_create1(EPOLL_CLOEXEC)), wakeup_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  ensure(epoll_ >= 0 && wakeup_ >= 0, "the process can open two more files");
  subscribe(wakeup_, EPOLLIN | EPOLLET);  // each write is an edge, so it never has to be read
}

Poller::~Poller() {
  ::close(wakeup_);
  ::close(epoll_);
}

Poller::Entry& Poller::entry(int descriptor) {
  const auto index = static_cast<std::size_t>(descriptor);
  if (index >= entries_.size()) entries_.resize(index + 1);
  return entries_[index];
}

void Poller::subscribe(int descriptor, std::uint32_t events) {
  auto& registered = entry(descriptor).registered;
  if (registered == events) return;
  const int change = registered == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
  epoll_event event{.events = events, .data = {.fd = descriptor}};
  epoll_ctl(epoll_, events == 0 ? EPOLL_CTL_DEL : change, descriptor, &event);
  registered = events;
}

void Poller::adopt(int descriptor) { entry(descriptor).adopted = true; }

void Poller::close(int descriptor) {
  subscribe(descriptor, 0);
  entry(descriptor) = {};
  ::close(descriptor);
}

void Poller::watch(int descriptor, std::uint32_t events, void* watcher) {
  entry(descriptor).watcher = watcher;
  subscribe(descriptor, events);
}

void Poller::unwatch(int descriptor) {
  entry(descriptor).watcher = nullptr;
  if (!entry(descriptor).adopted) subscribe(descriptor, 0);
}

std::span<const epoll_event> Poller::wait(Duration patience) {
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(std::clamp<Duration>(patience, 0s, 1h));
  const int count =
      epoll_wait(epoll_, events_.data(), static_cast<int>(events_.size()), static_cast<int>(timeout.count()));
  return {events_.data(), static_cast<std::size_t>(std::max(count, 0))};
}

void* Poller::watcher_of(const epoll_event& event) {
  void* watcher = entry(event.data.fd).watcher;
  if (watcher == nullptr && !is_interrupt(event)) subscribe(event.data.fd, 0);
  return watcher;
}

void Poller::interrupt() const { eventfd_write(wakeup_, 1); }

}  // namespace otium::http
