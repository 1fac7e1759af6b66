#include "http/workers.h"

#include <utility>

namespace otium::http {

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::post(Owner owner, Job job) {
  const std::lock_guard lock(mutex_);
  Share& share = shares_[owner];
  if (share.used == limits_.threads_per_owner) {
    share.waiting.push_back(std::move(job));
    return;
  }
  ++share.used;
  ready_.push_back({owner, std::move(job)});
  if (ready_.size() > idle_ && threads_.size() < limits_.threads) threads_.emplace_back([this] { work(); });
  changed_.notify_one();
}

void Workers::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    changed_.wait(lock, [this] { return closing_ || !ready_.empty(); });
    --idle_;
    if (ready_.empty()) return;
    ReadyJob next = std::move(ready_.front());
    ready_.pop_front();
    lock.unlock();
    std::exchange(next.job, nullptr)();  // what it captured is also destroyed outside the lock
    lock.lock();
    end_job_of(next.owner);
  }
}

// The owner's next job goes to the back of the line. It needs no new thread, since the caller's is free.
void Workers::end_job_of(Owner owner) {
  Share& share = shares_.at(owner);
  if (!share.waiting.empty()) {
    ready_.push_back({owner, std::move(share.waiting.front())});
    share.waiting.pop_front();
  } else if (--share.used == 0) {
    shares_.erase(owner);
  }
}

}  // namespace otium::http
