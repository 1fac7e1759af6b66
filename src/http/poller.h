#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/time.h"

namespace otium::http {

// Wraps epoll. To save system calls, a kept-alive connection stays registered between calls, and is removed
// only if it has an event while nobody is watching it. Only `interrupt` may be called from another thread.
class Poller {
 public:
  Poller();
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  ~Poller();

  // Promises that `descriptor` will be closed through `close`, which lets it stay registered.
  void adopt(int descriptor);
  void close(int descriptor);

  void watch(int descriptor, std::uint32_t events, void* watcher);
  void unwatch(int descriptor);

  // The events last until the next wait. Handling one may close the descriptor of another, so ask for each
  // one's watcher in its turn.
  std::span<const epoll_event> wait(Duration patience);
  void* watcher_of(const epoll_event& event);  // null when the descriptor is not watched
  bool is_interrupt(const epoll_event& event) const { return event.data.fd == wakeup_; }
  void interrupt() const;

 private:
  struct Entry {
    void* watcher = nullptr;
    std::uint32_t registered = 0;
    bool adopted = false;
  };
  Entry& entry(int descriptor);
  void subscribe(int descriptor, std::uint32_t events);

  int epoll_;
  int wakeup_;
  std::vector<Entry> entries_;  // by descriptor
  std::array<epoll_event, 256> events_{};
};

}  // namespace otium::http
