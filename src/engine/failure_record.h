#pragma once

#include <cstddef>

#include "base/time.h"

namespace otium::engine {

class Pool;

// What is remembered of a request whose calls have failed, for blame.h. It is not stored, so the count of
// tries starts again when its run is loaded again.
struct FailureRecord {
  int failures = 0;
  int failures_beside_answers = 0;  // before each, the server had answered others since the one before
  int strikes = 0;                  // failures since the request was last excused
  Instant first_strike_at;
  bool failed_alone = false;  // once, while the rest of its lane was being answered
  bool overtaken = false;     // a call that was sent after one of its own has been answered

  // Of its last failure.
  Instant sent_at;
  Instant failed_at;
  int status = 0;
  const Pool* pool = nullptr;
  std::size_t server = 0;
};

}  // namespace otium::engine
