#pragma once

#include <cstdint>

#include "backend/dialect.h"
#include "config/timers.h"
#include "engine/failure_record.h"

// Decides whose fault a failed call is, and what follows. Pure: the dispatcher gathers the evidence and
// carries out the verdict.
//
// No status is taken at its word, because a server may give any of them to one row and answer the rest. A
// failed request rests alone, and what happens to other requests shows who is at fault:
//
//   The request   It keeps failing while calls sent after it are answered. It fails for good.
//   The server    It fails a canary, a tiny request of our own. It is suspended, or its model slows down.
//   The lane      Most of its requests are turned away, or fail at a tool. It slows down, and others do not.
//                 An answered canary frees it, except from a limit on tokens or money, which may well let a
//                 tiny request through. A tool takes no canary.
//
// A request is excused, and its strikes are wiped, when the server has given the same status to an innocent
// request: to a canary, or to one that it answered later. That is how a real rate limit fails no request.
namespace otium::engine {

// What is known when a call fails. Counts do not include this failure, and a time that has not come is
// `long_ago`.
struct Evidence {
  static constexpr Instant long_ago = Instant::min();

  Instant now;
  Instant sent_at;
  bool is_tool = false;

  bool server_is_up = true;
  int server_failures = 0;                   // since its last answer
  Instant answered_at = long_ago;            // when it last answered a request
  Instant answered_call_sent_at = long_ago;  // when the newest request that it has answered was sent
  Instant answered_canary_at = long_ago;
  Instant failed_innocent_at = long_ago;  // when it was last found to give this status to an innocent request

  int lane_failures = 0;  // each new failure adds one, and each answer takes one off
  std::int64_t lane_in_flight = 0;
  Instant lane_slowed_at = long_ago;
};

struct Verdict {
  enum class Action : std::uint8_t { try_again, suspend_server, fail_request };
  Action action = Action::try_again;
  Duration rest{};  // before the request is queued again
  bool wants_canary = false;
  bool canary_frees_lane = false;  // if it is answered; the lane is slowed only until then
  bool slows_lane = false;
  bool slows_pool = false;
  bool is_hold = false;  // nothing can show who is at fault, so it may be tried until its run expires

  // To remember for the next time.
  FailureRecord record;
  int lane_failures = 0;
};

// `record` is empty at a request's first failure. The failure of a canary needs no verdict.
Verdict assign_blame(const backend::CallFailure& failure, const FailureRecord& record,
                     const Evidence& evidence, const config::Timers& timers);

}  // namespace otium::engine
