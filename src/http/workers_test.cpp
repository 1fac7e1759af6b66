#include "http/workers.h"

#include <atomic>
#include <latch>
#include <string>

#include <gtest/gtest.h>

namespace otium::http {
namespace {

TEST(Workers, AnOwnerWithManyBlockedJobsTakesOnlyItsShare) {
  std::latch share_taken(2);
  std::latch other_served(1);
  std::latch unblocked(1);
  std::atomic<int> started = 0;
  {
    Workers workers({.threads = 3, .threads_per_owner = 2});
    for (int job = 0; job < 100; ++job) {
      workers.post(1, [&] {
        if (++started <= 2) share_taken.count_down();
        unblocked.wait();
      });
    }
    share_taken.wait();
    workers.post(2, [&] { other_served.count_down(); });
    other_served.wait();
    EXPECT_EQ(started, 2);
    unblocked.count_down();
  }
  EXPECT_EQ(started, 100);
}

TEST(Workers, OwnersTakeTurnsWhenEveryThreadIsBusy) {
  std::latch all_posted(1);
  std::string order;
  {
    Workers workers({.threads = 1});
    workers.post(0, [&] { all_posted.wait(); });
    for (const char job : {'a', 'b', 'c', 'd'}) workers.post(1, [&order, job] { order += job; });
    for (const char job : {'X', 'Y'}) workers.post(2, [&order, job] { order += job; });
    all_posted.count_down();
  }
  EXPECT_EQ(order, "aXbYcd");
}

}  // namespace
}  // namespace otium::http
