#include "engine/throttle.h"

#include <algorithm>

namespace otium::engine {
namespace {

constexpr Duration first_pause = 50ms;
constexpr Duration longest_pause = 10s;

constexpr int noticeable_rounds = 4;

}  // namespace

Duration back_off(int failures, Duration first, Duration longest) {
  return std::min(first * (1 << std::clamp(failures - 1, 0, 16)), longest);
}

// Once as many calls have been answered as the limit allows at a time, it has risen by a sixteenth, and by at
// least one.
void Throttle::note_answer() {
  busy_rounds_ = 0;
  limit_ = std::min(limit_ + std::max(1 / limit_, 1.0 / 16), static_cast<double>(ceiling_));
}

void Throttle::note_busy(std::int64_t round, std::int64_t in_flight, Duration retry_after, Instant now) {
  paused_until_ = std::max(paused_until_, now + std::min(retry_after, longest_retry_after));
  if (round != round_) return;
  ++round_;
  limit_ = std::max(std::min(limit_, static_cast<double>(in_flight)) / 2, 1.0);
  paused_until_ = std::max(paused_until_, now + back_off(++busy_rounds_, first_pause, longest_pause));
}

bool Throttle::is_stalled(Instant now) const {
  return busy_rounds_ >= noticeable_rounds || paused_until_ - now >= noticeable_pause;
}

}  // namespace otium::engine
