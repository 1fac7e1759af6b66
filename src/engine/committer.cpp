#include "engine/committer.h"

#include <utility>

namespace otium::engine {

Committer::Committer(store::Database& database, store::Vault& vault, std::function<void()> notify)
    : database_(database),
      vault_(vault),
      notify_(std::move(notify)),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void Committer::submit(store::Commit commit) {
  commit_ = std::move(commit);
  retry();
}

void Committer::retry() {
  const std::lock_guard lock(mutex_);
  has_work_ = true;
  wakeup_.notify_one();
}

std::optional<Result<store::Receipt>> Committer::take_outcome() {
  const std::lock_guard lock(mutex_);
  return std::exchange(outcome_, std::nullopt);
}

void Committer::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wakeup_.wait(lock, stop, [&] { return has_work_; })) {
    lock.unlock();
    Result<store::Receipt> outcome = store::apply(database_, vault_, commit_);
    lock.lock();
    has_work_ = false;
    outcome_ = std::move(outcome);
    notify_();
  }
}

}  // namespace otium::engine
