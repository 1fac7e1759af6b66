#pragma once

#include <cstdint>

#include "base/time.h"

namespace otium::engine {

inline constexpr Duration longest_retry_after = 1h;
inline constexpr Duration noticeable_pause = 2s;

// The wait after that many failures: `first` after one, then doubling, up to `longest`.
Duration back_off(int failures, Duration first, Duration longest);

// Finds how many calls at a time a server takes, as TCP finds its window. A busy reply halves the limit and
// pauses all calls, for Retry-After and at least for a back-off. Each answer raises the limit a little.
//
// When the limit is too high, many calls are refused at once, and halving for each would leave 1. So time is
// cut into rounds. A busy reply ends the round, and those to calls of an earlier round change only the pause.
class Throttle {
 public:
  explicit Throttle(std::int64_t ceiling) : ceiling_(ceiling), limit_(static_cast<double>(ceiling)) {}

  std::int64_t limit() const { return static_cast<std::int64_t>(limit_); }
  Instant paused_until() const { return paused_until_; }

  // A call must remember the round in which it was sent, for `note_busy`.
  std::int64_t round() const { return round_; }
  void note_answer();

  // `in_flight` includes the refused call. It is halved in place of the limit when the limit was not reached.
  void note_busy(std::int64_t round, std::int64_t in_flight, Duration retry_after, Instant now);

  // True when calls have been paused or refused for long enough that users should be told why.
  bool is_stalled(Instant now) const;

 private:
  std::int64_t ceiling_;
  double limit_;
  std::int64_t round_ = 0;
  int busy_rounds_ = 0;  // since the last answer
  Instant paused_until_;
};

}  // namespace otium::engine
