#include "api/account_shares.h"

#include <deque>

#include <gtest/gtest.h>

namespace otium::api {
namespace {

using Usage = AccountShares::Usage;

constexpr std::int64_t mebibyte = 1 << 20;
constexpr Id greedy = 1;
constexpr Id other = 2;

TEST(AccountShares, LimitsEachAccountsRequestsUntilOneEnds) {
  AccountShares shares;
  std::deque<Usage> requests;
  for (int count = 0; count < 512; ++count)
    ASSERT_TRUE(requests.emplace_back(shares, greedy).begin_request());
  EXPECT_EQ(Usage(shares, greedy).begin_request().error().code, "too_many_requests");
  EXPECT_TRUE(Usage(shares, other).begin_request());
  requests.pop_front();
  EXPECT_TRUE(Usage(shares, greedy).begin_request());
}

TEST(AccountShares, RefusesANewReplyBeforeItBreaksOffOneUnderWay) {
  AccountShares shares;
  std::deque<Usage> replies;
  for (int count = 0; count < 64; ++count)
    ASSERT_TRUE(replies.emplace_back(shares, greedy).begin_reply(mebibyte));
  EXPECT_EQ(Usage(shares, greedy).begin_reply(mebibyte).error().code, "too_many_large_replies");
  EXPECT_TRUE(Usage(shares, greedy).begin_reply(1000));
  EXPECT_TRUE(Usage(shares, other).begin_reply(mebibyte));

  for (int grown = 0; grown < 4; ++grown) EXPECT_TRUE(replies[grown].continue_reply(17 * mebibyte));
  EXPECT_FALSE(replies.back().continue_reply(2 * mebibyte));
  EXPECT_TRUE(replies.back().continue_reply(mebibyte / 2));
}

TEST(AccountShares, GivesWorkflowTestsLessRoomForBodies) {
  AccountShares shares;
  Usage waiting(shares, greedy);
  EXPECT_TRUE(waiting.hold_body(32 * mebibyte, Workload::workflow_test));
  EXPECT_FALSE(Usage(shares, greedy).hold_body(mebibyte, Workload::workflow_test));
  EXPECT_TRUE(Usage(shares, greedy).hold_body(96 * mebibyte, Workload::heavy));
  EXPECT_FALSE(Usage(shares, greedy).hold_body(97 * mebibyte, Workload::heavy));
}

TEST(AccountShares, SendsAReplyThatIsLargerThanTheLimit) {
  AccountShares shares;
  Usage huge(shares, greedy);
  EXPECT_TRUE(huge.begin_reply(500 * mebibyte));
  EXPECT_TRUE(Usage(shares, greedy).begin_reply(mebibyte));
}

}  // namespace
}  // namespace otium::api
