#include "engine/blame.h"

#include <algorithm>

#include "engine/throttle.h"

namespace otium::engine {
namespace {

using Kind = backend::CallFailure::Kind;

constexpr Duration longest_rest = 8s;
constexpr Duration longest_tool_rest = 1min;

constexpr int most_strikes = 5;
constexpr int most_strikes_at_an_idle_tool = 7;
constexpr int most_failures_beside_answers = 20;
constexpr Duration benefit_of_the_doubt = 70s;  // rate limits count by the minute
constexpr Duration benefit_of_the_doubt_alone = 6min;

constexpr int request_failures_before_canary = 3;
constexpr int server_failures_before_canary = 16;
constexpr Duration retry_after_worth_a_canary = 2s;
constexpr int fewest_lane_failures = 3;
constexpr Duration busy_is_believed_for = 5s;

// One failure, and what the evidence says about it.
class Findings {
 public:
  Findings(const backend::CallFailure& failure, const FailureRecord& record, const Evidence& evidence)
      : failure_(failure), before_(record), evidence_(evidence) {}

  Verdict verdict(Duration retry_backoff) const {
    const FailureRecord record = updated_record();
    const Duration backed_off = back_off(failure_.is_busy() ? record.strikes : record.failures, retry_backoff,
                                         evidence_.is_tool ? longest_tool_rest : longest_rest);
    return {.action = is_at_fault(record) ? Verdict::Action::fail_request : Verdict::Action::try_again,
            .rest = std::max(backed_off, std::min(failure_.retry_after, longest_retry_after)),
            .wants_canary = wants_canary(record),
            .canary_frees_lane = failure_.kind == Kind::overloaded,
            .slows_lane =
                lane_is_failing() && (tells_of_lane() || !(answered_others() || is_singled_out(record))),
            .slows_pool = failure_.is_busy() && tells_of_lane() &&
                          evidence_.failed_innocent_at >= evidence_.now - busy_is_believed_for,
            .is_hold = evidence_.is_tool && !is_singled_out(record),
            .record = record,
            .lane_failures = lane_failures()};
  }

 private:
  bool is_first() const { return before_.failures == 0; }
  bool is_excused() const { return !is_first() && evidence_.failed_innocent_at >= before_.failed_at; }

  // A request that has failed before says nothing new about its lane, unless it was only turned away.
  bool tells_of_lane() const { return is_first() || (failure_.is_busy() && is_excused()); }

  bool is_limit() const { return failure_.kind == Kind::rate_limited || failure_.kind == Kind::out_of_quota; }

  // Errors come back sooner than answers, so the calls still in flight count in the lane's favour.
  int lane_failures_allowed() const {
    return fewest_lane_failures + static_cast<int>(evidence_.lane_in_flight / 2);
  }

  // A model server's other errors are cheap, so its lanes keep going until a canary has settled them.
  bool may_slow_lane() const { return evidence_.is_tool || is_limit() || failure_.is_busy(); }

  int lane_failures() const {
    return std::min(evidence_.lane_failures + int{tells_of_lane() && may_slow_lane()},
                    lane_failures_allowed());
  }

  bool lane_is_failing() const { return may_slow_lane() && lane_failures() == lane_failures_allowed(); }

  // A server that is going down still finishes what it has begun, so only requests sent since count.
  bool answered_others() const {
    if (is_first()) return false;
    return evidence_.answered_call_sent_at >= before_.failed_at ||
           (evidence_.answered_canary_at >= before_.failed_at && !(is_limit() && lane_is_failing()));
  }

  // Either its lane has been healthy since its last try, or the lane has recovered and it has not.
  bool fails_alone() const {
    if (is_first() || evidence_.answered_at < before_.sent_at) return false;
    return evidence_.lane_slowed_at < before_.sent_at ||
           (answered_others() && !is_excused() && !lane_is_failing());
  }

  FailureRecord updated_record() const {
    const bool starts_afresh = is_first() || is_excused();
    return {
        .failures = before_.failures + 1,
        .failures_beside_answers = before_.failures_beside_answers + int{answered_others()},
        .strikes = starts_afresh ? 1 : before_.strikes + 1,
        .first_strike_at = starts_afresh ? evidence_.now : before_.first_strike_at,
        .failed_alone = before_.failed_alone || fails_alone(),
        .overtaken = before_.overtaken || (!is_first() && evidence_.answered_call_sent_at > before_.sent_at),
        .sent_at = evidence_.sent_at,
        .failed_at = evidence_.now,
        .status = failure_.status};
  }

  // The first calls of an outage fail alone too. But none overtakes them, and their lane soon fails as well.
  bool is_singled_out(const FailureRecord& record) const {
    return evidence_.is_tool && record.failed_alone && (record.overtaken || !lane_is_failing());
  }

  // A limit may let canaries through, so it gets far longer to pass unless real requests have passed this one
  // and it has never been excused.
  bool may_be_real_limit(const FailureRecord& record) const {
    const bool stands_out = record.overtaken && record.strikes == record.failures;
    return evidence_.now - record.first_strike_at <
           (stands_out ? benefit_of_the_doubt : benefit_of_the_doubt_alone);
  }

  bool is_at_fault(const FailureRecord& record) const {
    // A server that fails at random excuses everyone, again and again, and tries must still end.
    const bool may_pass_by_itself = failure_.is_busy() || is_limit();
    if (!may_pass_by_itself && record.failures_beside_answers >= most_failures_beside_answers) return true;

    if (evidence_.failed_innocent_at > evidence_.now - benefit_of_the_doubt) return false;
    if (is_limit() && may_be_real_limit(record)) return false;
    if (answered_others()) return record.strikes >= most_strikes;
    // A batch's last rows have no others to be compared with, and a tool takes no canary.
    return is_singled_out(record) && record.strikes >= most_strikes_at_an_idle_tool;
  }

  bool wants_canary(const FailureRecord& record) const {
    if (evidence_.is_tool) return false;
    if (evidence_.server_failures + 1 >= server_failures_before_canary) return true;
    if (failure_.kind == Kind::overloaded && lane_is_failing()) return true;
    // A long wait may be meant for everyone.
    if (is_first()) return failure_.retry_after >= retry_after_worth_a_canary;
    // The last strike needs an answer before it, and there may be no other calls by then.
    return record.strikes + 1 >= most_strikes ||
           (record.failures >= request_failures_before_canary && !answered_others());
  }

  const backend::CallFailure& failure_;
  const FailureRecord& before_;
  const Evidence& evidence_;
};

}  // namespace

Verdict assign_blame(const backend::CallFailure& failure, const FailureRecord& record,
                     const Evidence& evidence, const config::Timers& timers) {
  // In both cases the request's record is wiped, and the server's probes set the pace.
  if (failure.kind == Kind::unreachable) return {.action = Verdict::Action::suspend_server};
  if (!evidence.server_is_up && !evidence.is_tool) return {.wants_canary = true};
  return Findings(failure, record, evidence).verdict(timers.retry_backoff);
}

}  // namespace otium::engine
