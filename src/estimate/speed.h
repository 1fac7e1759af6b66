#pragma once

#include <map>
#include <span>

#include "base/time.h"
#include "estimate/measurements.h"

namespace otium::estimate {

struct TimedCall {
  int step = 0;
  Instant sent_at;
  Instant answered_at;
};

// The speed of each step, from calls that the same servers answered. A server that takes fewer calls at once
// than it is sent makes the others wait, so latency alone does not tell its speed. `limit` is the most calls
// that it may be sent at once from now on. `Speed::servers` is left empty.
std::map<int, Speed> measure_speed(std::span<const TimedCall> calls, int limit);

}  // namespace otium::estimate
