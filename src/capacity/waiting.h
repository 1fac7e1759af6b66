#pragma once

#include <future>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>

#include "base/time.h"

// Two ways to wait without blocking the autoscaler's thread.
namespace otium::capacity {

// Due from the start, and also when the clock has jumped back past its setting.
class Timer {
 public:
  void set(Instant now, Duration length) {
    set_at_ = now;
    due_at_ = now + length;
  }
  bool is_due(Instant now) const { return now < set_at_ || now >= due_at_; }

 private:
  Instant set_at_;
  Instant due_at_;
};

// Slow work on a thread of its own. Beginning another, or destroying it, stops the work and waits for it.
template <class T>
class BackgroundWork {
 public:
  template <class Work>
  void begin(Work work) {
    thread_ = {};
    std::packaged_task<T(std::stop_token)> task(std::move(work));
    result_ = task.get_future();
    thread_ = std::jthread(std::move(task));
  }

  // The result still has to be taken.
  void interrupt() { thread_.request_stop(); }
  bool is_under_way() const { return result_.valid(); }

  std::optional<T> take() {
    if (!is_under_way() || result_.wait_for(0s) != std::future_status::ready) return std::nullopt;
    return std::optional<T>(std::in_place, result_.get());
  }

 private:
  std::future<T> result_;
  std::jthread thread_;
};

}  // namespace otium::capacity
