#pragma once

#include <map>
#include <optional>

#include "capacity/policy.h"

namespace otium::capacity {

// Compares how long a pool takes over its work with how long the estimates said that it would.
class Slowdown {
 public:
  Slowdown(Duration busy_for, Duration work_done) : busy_for_(busy_for), work_done_(work_done) {}

  // `sets` is by run set. `is_full` means that calls wait for the pool and that none go to its overflow. The
  // time between two observations counts only if it was full at both.
  void observe(Instant now, const std::map<Id, SetDemand>& sets, bool is_full);

  // Lengthens an estimate by how much slower the pool has proved. It never shortens one, because the next
  // workflow's estimates may be right.
  SetDemand correct(SetDemand set) const;

  Duration busy_for() const { return busy_for_; }
  Duration work_done() const { return work_done_; }

 private:
  Duration busy_for_;
  Duration work_done_;
  std::optional<Instant> full_at_;
  std::map<Id, SetDemand> last_sets_;
};

}  // namespace otium::capacity
