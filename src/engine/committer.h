#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "store/commit/commit.h"

namespace otium::engine {

// Applies one commit at a time on a thread of its own, so that calls go on meanwhile.
class Committer {
 public:
  // `notify` is called on that thread whenever there is an outcome to take.
  Committer(store::Database& database, store::Vault& vault, std::function<void()> notify);

  void submit(store::Commit commit);
  void retry();  // the last one, which failed
  std::optional<Result<store::Receipt>> take_outcome();

 private:
  void serve(const std::stop_token& stop);

  store::Database& database_;
  store::Vault& vault_;
  std::function<void()> notify_;
  store::Commit commit_;  // the thread's while `has_work_`

  std::mutex mutex_;
  std::condition_variable_any wakeup_;
  bool has_work_ = false;
  std::optional<Result<store::Receipt>> outcome_;
  std::jthread thread_;
};

}  // namespace otium::engine
