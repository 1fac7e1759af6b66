#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/advance.h"
#include "core/attempt.h"
#include "core/set_status.h"

namespace otium::core {
namespace {

constexpr Instant submitted{100h};
constexpr Money dollar{1'000'000'000};

// An ordinary line, whose one call is expected to cost a dollar.
class AdvanceTest : public testing::Test {
 protected:
  AdvanceTest() { run.prepare(terms); }

  Effects happen(Event event, Duration after = {}) {
    return advance(terms, run, std::move(event), submitted + after);
  }

  void send() {
    ASSERT_THAT(happen(Funded{dollar}).ready, testing::ElementsAre(TaskId{}));
    run.task({}).status = StepStatus::running;
  }

  static Answered answer(std::int64_t tokens) {
    return {.answer = {.response = "{}", .usage = {.output_tokens = tokens}}};
  }

  const Terms terms{.plan = plan::passthrough_plan(),
                    .assets = std::make_shared<const expr::Assets>(),
                    .prices = {{"small", {.output = dollar}}},
                    .submitted_at = submitted,
                    .expires_at = submitted + 24h};
  core::Run run{.input = Json::object({{"model", "small"}, {"max_tokens", 1'000'000}})};
};

TEST_F(AdvanceTest, ARunIsHeldUntilItsNextCallIsCovered) {
  EXPECT_TRUE(happen(Woken{}).ready.empty());
  EXPECT_EQ(run.state.status, RunStatus::held);
  EXPECT_EQ(run.state.needs, dollar);
  EXPECT_EQ(happen(Funded{dollar}).ready.size(), 1U);
  EXPECT_EQ(run.state.status, RunStatus::running);
}

TEST_F(AdvanceTest, AnAnswerAndItsChargeAreOneEntryAndTheRestIsReleased) {
  send();
  const Effects effects = happen(answer(250'000));
  ASSERT_EQ(effects.entries.size(), 1U);
  EXPECT_EQ(effects.entries[0]->attempt.value().cost, Money{250'000'000});
  EXPECT_EQ(run.state.cost, Money{250'000'000});
  EXPECT_EQ(run.state.reserved, Money{});
}

TEST_F(AdvanceTest, ARunThatLosesItsBackingGivesUpItsReservation) {
  happen(Funded{dollar});
  happen(Defunded{});
  EXPECT_EQ(run.state.status, RunStatus::held);
  EXPECT_EQ(run.state.reserved, Money{});
}

TEST_F(AdvanceTest, ADefundedCallWaitsForItsWorstCase) {
  happen(Funded{dollar});
  EXPECT_TRUE(happen(Defunded{{}, dollar * 3}).ready.empty());
  EXPECT_EQ(run.state.status, RunStatus::held);
  EXPECT_EQ(run.state.needs, dollar * 3);
  EXPECT_EQ(happen(Funded{dollar * 3}).ready.size(), 1U);
}

TEST_F(AdvanceTest, ATimeoutIsChargedAndRetriedOnce) {
  send();
  happen(Billed{.cost = dollar});
  EXPECT_EQ(run.task({}).status, StepStatus::running);
  EXPECT_EQ(run.task({}).attempts, 0);
  happen(Billed{.cost = dollar});
  EXPECT_EQ(run.state.status, RunStatus::failed);
  EXPECT_EQ(run.state.cost, dollar * 2);
}

TEST_F(AdvanceTest, AnAnswerThatAReducedLimitTruncatesIsChargedAndRequestedAgain) {
  happen(Funded{dollar * 2});
  happen(Budgeted{{},
                  {.max_cost = dollar * 3,
                   .top_up = dollar,
                   .output_limit = 64,
                   .is_reserved = true,
                   .is_output_limit_reduced = true}});
  EXPECT_EQ(run.state.reserved, dollar * 3);
  run.task({}).status = StepStatus::running;
  Answered truncated = answer(64);
  truncated.answer.ending = Answer::Ending::truncated;
  const Effects effects = happen(std::move(truncated));
  ASSERT_EQ(effects.entries.size(), 1U);
  EXPECT_EQ(effects.entries[0]->reason, Reason::output_limit);
  EXPECT_FALSE(effects.entries[0]->label);
  EXPECT_EQ(effects.ready.size(), 1U);
  EXPECT_EQ(run.task({}).attempts, 0);
  EXPECT_EQ(run.state.cost, Money{64'000});
  EXPECT_EQ(run.state.reserved, dollar * 2);
}

TEST_F(AdvanceTest, AnAddedOutputLimitThatOverflowsTheContextIsLowered) {
  send();
  run.task({}).budget = {.max_cost = dollar, .output_limit = 2 * min_output_limit};
  EXPECT_EQ(happen(Refused{.refusal = {Reason::context_overflow}}).ready.size(), 1U);
  run.task({}).status = StepStatus::running;
  run.task({}).budget = {.max_cost = dollar, .output_limit = min_output_limit};
  happen(Refused{.refusal = {Reason::context_overflow}});
  EXPECT_EQ(run.result(0).reason, Reason::context_overflow);
}

TEST_F(AdvanceTest, ACallThatACancelAbandonsKeepsItsBudget) {
  send();
  run.task({}).budget.max_cost = dollar;
  EXPECT_EQ(happen(Cancelled{}).abandoned_cost, Money{});
  EXPECT_EQ(happen(Woken{}, cancel_grace).abandoned_cost, dollar);
}

TEST_F(AdvanceTest, AnAnswerWithinTheGraceOfACancelIsKept) {
  send();
  happen(Cancelled{});
  EXPECT_EQ(run.next_deadline(terms), submitted + cancel_grace);
  happen(answer(1'000'000), cancel_grace - 1ms);
  EXPECT_EQ(run.state.status, RunStatus::succeeded);
  EXPECT_EQ(run.state.cost, dollar);
}

TEST_F(AdvanceTest, ALaterAnswerIsDroppedAndFree) {
  send();
  happen(Cancelled{});
  happen(Woken{}, cancel_grace);
  EXPECT_TRUE(happen(answer(1'000'000), cancel_grace + 1ms).entries.empty());
  EXPECT_EQ(run.state.status, RunStatus::cancelled);
  EXPECT_EQ(run.state.cost, Money{});
}

TEST_F(AdvanceTest, TheBudgetRunsWhileARunIsHeld) {
  happen(Woken{});
  happen(Woken{}, 24h);
  EXPECT_EQ(run.state.outcome, Outcome::budget_exhausted);
}

TEST_F(AdvanceTest, ARunThatWasParkedMissesItsDeadlineWithBudgetLeft) {
  run.state.parked_for = 1s;
  happen(Woken{}, 24h);
  EXPECT_EQ(run.state.outcome, Outcome::deadline_exceeded);
}

TEST(InstructionsTest, EndAtTheUsersFirstMessage) {
  const Json body = parse_json(R"({"messages": [{"role": "system", "content": "Be brief."},
      {"role": "user", "content": "one"}, {"role": "system", "content": "More."}]})")
                        .value();
  EXPECT_EQ(bytes_of_instructions(body), 9U);
}

TEST(FateOfSetTest, FollowsFromItsRuns) {
  constexpr StatusAndOutcome succeeded{RunStatus::succeeded, Outcome::completed};
  constexpr StatusAndOutcome failed{RunStatus::failed, Outcome::node_failed};
  constexpr StatusAndOutcome partial{RunStatus::partial, Outcome::node_failed};
  constexpr StatusAndOutcome expired{RunStatus::expired, Outcome::budget_exhausted};
  EXPECT_EQ(final_status_of_set({{{succeeded, 2}}}, {}, {}), succeeded);
  EXPECT_EQ(final_status_of_set({{{failed, 2}}}, {}, {}), failed);
  EXPECT_EQ(final_status_of_set({{{succeeded, 1}, {failed, 1}}}, {}, {}), partial);
  EXPECT_EQ(final_status_of_set({{{succeeded, 2}}}, failed, {}), partial);
  EXPECT_EQ(final_status_of_set({{{succeeded, 1}, {expired, 1}}}, {}, {}), expired);
  EXPECT_EQ(final_status_of_set({{{succeeded, 2}}}, {}, Outcome::cancelled).first, RunStatus::cancelled);
}

}  // namespace
}  // namespace otium::core
