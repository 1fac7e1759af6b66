#include "service/host/webhook_sender.h"

#include <gtest/gtest.h>

namespace otium::service {
namespace {

// Starts all that an account with 32 hung webhooks may, and gives how many that is.
std::int64_t hang_an_account(std::int64_t& in_all) {
  std::int64_t of_account = 0;
  for (int webhook = 0; webhook < 32; ++webhook) {
    const std::int64_t room = room_for_deliveries({.of_account = of_account, .in_all = in_all});
    of_account += room;
    in_all += room;
  }
  return of_account;
}

TEST(WebhookShares, OneWebhookHasAtMostSixteenInFlight) {
  EXPECT_EQ(room_for_deliveries({}), 16);
  EXPECT_EQ(room_for_deliveries({.to_webhook = 16, .of_account = 16, .in_all = 16}), 0);
}

TEST(WebhookShares, AnIdleWebhookDoesNotWaitForItsAccountsOthers) {
  EXPECT_EQ(room_for_deliveries({.of_account = 64, .in_all = 64}), 1);
  EXPECT_EQ(room_for_deliveries({.to_webhook = 1, .of_account = 65, .in_all = 65}), 0);
}

TEST(WebhookShares, HungAccountsLeaveRoomForAnother) {
  std::int64_t in_all = 0;
  EXPECT_EQ(hang_an_account(in_all), 64 + 28);
  EXPECT_EQ(room_for_deliveries({.in_all = in_all}), 16);
  for (int account = 1; account < 8; ++account) hang_an_account(in_all);
  EXPECT_GT(room_for_deliveries({.in_all = in_all}), 0);
  for (int account = 0; account < 100; ++account) hang_an_account(in_all);
  EXPECT_EQ(in_all, 512);
}

}  // namespace
}  // namespace otium::service
