#include "engine/blame.h"

#include <functional>

#include <gtest/gtest.h>

namespace otium::engine {
namespace {

using enum Verdict::Action;
using enum backend::CallFailure::Kind;

// One request that fails at once each time it is sent, and rests as it is told.
class BlameTest : public testing::Test {
 protected:
  Verdict fail_once() {
    evidence.sent_at = evidence.now;
    const Verdict verdict = assign_blame(failure, record, evidence, config::Timers());
    record = verdict.record;
    evidence.lane_failures = verdict.lane_failures;
    if (verdict.slows_lane) evidence.lane_slowed_at = evidence.now;
    evidence.now += verdict.rest;
    return verdict;
  }

  // The try at which it fails for good, or 0 if it survives a hundred. `meanwhile` follows each failure.
  int tries_until_failed(const std::function<void()>& meanwhile = [] {}) {
    for (int tries = 1; tries <= 100; ++tries) {
      if (fail_once().action == fail_request) return tries;
      meanwhile();
    }
    return 0;
  }

  void answer_another() { evidence.answered_at = evidence.answered_call_sent_at = evidence.now; }
  void answer_canary() { evidence.answered_canary_at = evidence.now; }
  void answer_one_that_failed() {
    answer_another();
    evidence.failed_innocent_at = evidence.now - 1ms;
  }

  backend::CallFailure failure;
  FailureRecord record;
  Evidence evidence{.now = Instant(1h)};
};

TEST_F(BlameTest, WhateverTheStatusARequestFailsAloneWhileOthersAreAnswered) {
  for (const auto kind : {rate_limited, overloaded, out_of_quota, misconfigured, unexplained}) {
    failure = {.kind = kind, .retry_after = 20s};
    record = {};
    evidence = {.now = Instant(1h)};
    for (int tries = 1; tries <= 5; ++tries) {
      const Verdict verdict = fail_once();
      EXPECT_EQ(verdict.action, tries < 5 ? try_again : fail_request);
      EXPECT_EQ(verdict.rest, 20s);
      EXPECT_FALSE(verdict.slows_lane || verdict.slows_pool);
      answer_another();
    }
  }
}

TEST_F(BlameTest, ARequestIsNeverFailedWhileNothingIsAnswered) {
  EXPECT_EQ(tries_until_failed(), 0);
  EXPECT_TRUE(fail_once().wants_canary);
}

TEST_F(BlameTest, ACanaryStandsInForOtherRequests) {
  EXPECT_EQ(tries_until_failed([&] { answer_canary(); }), 5);
}

TEST_F(BlameTest, AnswersToOlderCallsProveNothing) {
  EXPECT_EQ(tries_until_failed([&] { evidence.answered_at = evidence.now; }), 0);
}

TEST_F(BlameTest, AnOutageWipesARequestsRecord) {
  fail_once();
  evidence.server_is_up = false;
  EXPECT_EQ(fail_once().record.failures, 0);
  failure.kind = unreachable;
  EXPECT_EQ(fail_once().action, suspend_server);
}

TEST_F(BlameTest, ARealRateLimitFailsNoRequest) {
  failure.kind = rate_limited;
  EXPECT_EQ(tries_until_failed([&] { answer_one_that_failed(); }), 0);
}

TEST_F(BlameTest, ARateLimitIsGivenOverAMinuteToPass) {
  failure.kind = rate_limited;
  const Instant start = evidence.now;
  EXPECT_GT(tries_until_failed([&] { answer_another(); }), 5);
  EXPECT_GT(record.failed_at - start, 1min);
}

TEST_F(BlameTest, ARateLimitThatOnlyCanariesPassIsGivenMinutes) {
  failure.kind = rate_limited;
  const Instant start = evidence.now;
  EXPECT_GT(tries_until_failed([&] { answer_canary(); }), 5);
  EXPECT_GE(record.failed_at - start, 6min);
}

TEST_F(BlameTest, NoRequestFailsWithAStatusThatAnInnocentHasJustHad) {
  failure.kind = overloaded;
  evidence.failed_innocent_at = evidence.now - 1s;
  EXPECT_GT(tries_until_failed([&] { answer_canary(); }), 5);
  EXPECT_GT(record.failed_at - evidence.failed_innocent_at, 1min);
}

TEST_F(BlameTest, AServerThatFailsAtRandomGivesMoreTriesButNotEndlessOnes) {
  EXPECT_EQ(tries_until_failed([&] { answer_one_that_failed(); }), 21);
}

TEST_F(BlameTest, BusyIsBelievedOnlyFromAServerThatHasJustTurnedAwayAnInnocent) {
  failure.kind = overloaded;
  EXPECT_FALSE(assign_blame(failure, {}, evidence, config::Timers()).slows_pool);
  evidence.failed_innocent_at = evidence.now - 1s;
  EXPECT_TRUE(assign_blame(failure, {}, evidence, config::Timers()).slows_pool);
  evidence.now += 1min;
  EXPECT_FALSE(assign_blame(failure, {}, evidence, config::Timers()).slows_pool);
}

TEST_F(BlameTest, ALaneThatIsRateLimitedSlowsDownAndACanaryDoesNotCondemnIt) {
  failure.kind = rate_limited;
  evidence.lane_failures = 2;
  EXPECT_TRUE(fail_once().slows_lane);
  EXPECT_EQ(tries_until_failed([&] { answer_canary(); }), 0);
}

TEST_F(BlameTest, AnOverloadedLaneSlowsDownUntilACanarySettlesIt) {
  failure.kind = overloaded;
  evidence.lane_failures = 2;
  const Verdict verdict = fail_once();
  EXPECT_TRUE(verdict.slows_lane && verdict.wants_canary && verdict.canary_frees_lane);
}

TEST_F(BlameTest, AFewQuickFailuresAmongManySlowCallsDoNotSlowTheLane) {
  failure.kind = rate_limited;
  evidence.lane_failures = 13;
  evidence.lane_in_flight = 256;
  EXPECT_FALSE(fail_once().slows_lane);
}

TEST_F(BlameTest, AToolThatAnswersNothingIsNeverGivenUpOn) {
  evidence.is_tool = true;
  EXPECT_EQ(tries_until_failed(), 0);
  const Verdict verdict = fail_once();
  EXPECT_EQ(verdict.rest, 1min);
  EXPECT_TRUE(verdict.is_hold);
  EXPECT_FALSE(verdict.wants_canary);
}

TEST_F(BlameTest, ARowThatAToolSingledOutEndsEvenAfterTheOthersHave) {
  evidence.is_tool = true;
  answer_another();
  EXPECT_EQ(tries_until_failed(), 7);
}

TEST_F(BlameTest, ARowThatFailsOnAfterItsLaneHasRecoveredEnds) {
  evidence.is_tool = true;
  evidence.lane_failures = 2;
  EXPECT_TRUE(fail_once().slows_lane);
  answer_another();
  evidence.answered_call_sent_at -= 1ms;
  evidence.lane_failures = 0;
  EXPECT_EQ(tries_until_failed(), 6);
}

TEST_F(BlameTest, TheFirstCallOfAToolsOutageIsNotSingledOut) {
  evidence.is_tool = true;
  evidence.answered_at = evidence.now;
  fail_once();
  fail_once();
  evidence.lane_failures = 3;
  EXPECT_EQ(tries_until_failed(), 0);
}

TEST_F(BlameTest, ARowThatFailedWithItsWholeLaneIsNotSingledOut) {
  evidence.is_tool = true;
  evidence.lane_failures = 2;
  evidence.answered_at = evidence.now;
  EXPECT_EQ(tries_until_failed(), 0);
}

}  // namespace
}  // namespace otium::engine
