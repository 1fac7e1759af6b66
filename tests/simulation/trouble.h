#pragma once

#include <cstdint>
#include <optional>

#include "dice.h"
#include "http/message.h"

namespace otium::simulation {

// Trouble that is a model server's own: an outage or a rate limit, which begins after a few calls and lasts
// for minutes.
class Trouble {
 public:
  Trouble(Dice& dice, Instant now)
      : status_(dice.pick<int>({401, 404, 429, 429, 429, 500, 503, 503})),
        calls_before_(dice.between(0, 10)),
        calls_a_minute_(status_ == 429 || status_ == 503 ? dice.between(0, 4) : 0),
        spares_canaries_(status_ == 429 && dice.one_in(2)),
        says_when_(dice.one_in(2)),
        ends_at_(now + dice.between(10s, 5min)) {}

  // Nullopt when the call is to be answered.
  std::optional<http::Reply> refusal(bool is_canary, Instant now) {
    if (now >= ends_at_ || calls_before_-- > 0 || (is_canary && spares_canaries_)) return std::nullopt;
    if (now >= minute_ends_at_) {
      minute_ends_at_ = now + 1min;
      calls_left_ = calls_a_minute_;
    }
    if (calls_left_-- > 0) return std::nullopt;
    return http::Reply{.status = status_, .retry_after = says_when_ ? minute_ends_at_ - now : 0s};
  }

 private:
  int status_;
  std::int64_t calls_before_;
  std::int64_t calls_a_minute_;
  bool spares_canaries_;  // as a limit on tokens may
  bool says_when_;
  Instant ends_at_;
  Instant minute_ends_at_;
  std::int64_t calls_left_ = 0;
};

}  // namespace otium::simulation
