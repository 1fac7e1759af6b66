#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

namespace otium::http {

// Threads for jobs that may block. Each job has an owner, and no owner takes more than its share of the
// threads, so an owner with many slow jobs delays only its own. Threads are started as they are needed.
class Workers {
 public:
  using Job = std::function<void()>;
  using Owner = std::int64_t;

  struct Limits {
    std::size_t threads = 1;
    std::size_t threads_per_owner = threads;
  };

  explicit Workers(Limits limits) : limits_(limits) {}
  ~Workers();  // runs what is queued first

  // An owner's jobs start in the order in which they were posted. When every thread is busy, owners take
  // turns.
  void post(Owner owner, Job job);

 private:
  struct Share {
    std::size_t used = 0;     // by jobs that are running or in `ready_`
    std::deque<Job> waiting;  // for one of those to end
  };
  struct ReadyJob {
    Owner owner = 0;
    Job job;
  };

  void work();
  void end_job_of(Owner owner);

  const Limits limits_;
  std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  std::unordered_map<Owner, Share> shares_;  // of the owners that have jobs
  std::deque<ReadyJob> ready_;
  std::vector<std::thread> threads_;
  std::size_t idle_ = 0;
  bool closing_ = false;
};

// Where a job is posted.
struct WorkQueue {
  Workers* workers = nullptr;
  Workers::Owner owner = 0;
};

}  // namespace otium::http
