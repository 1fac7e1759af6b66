#include "estimate/speed.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace otium::estimate {
namespace {

// 300 calls of a second each, of which `at_once` are in flight, to a server that works on `slots`.
std::vector<TimedCall> pilot(std::size_t at_once, std::size_t slots) {
  std::vector<TimedCall> calls;
  for (std::size_t call = 0; call < 300; ++call) {
    const Instant sent_at = call < at_once ? Instant() : calls[call - at_once].answered_at;
    const Instant begun_at = call < slots ? sent_at : std::max(sent_at, calls[call - slots].answered_at);
    calls.push_back({0, sent_at, begun_at + 1s});
  }
  return calls;
}

double calls_a_second(const std::vector<TimedCall>& calls, int limit) {
  return 1 / measure_speed(calls, limit).at(0).turn_seconds;
}

TEST(Speed, IsThatOfFullServersWhetherOrNotTheyQueue) {
  EXPECT_NEAR(calls_a_second(pilot(256, 1000), 256), 256, 1);
  EXPECT_NEAR(calls_a_second(pilot(8, 8), 8), 8, 0.1);
  for (const double slots : {1, 8, 64})
    EXPECT_NEAR(calls_a_second(pilot(256, static_cast<std::size_t>(slots)), 256), slots, slots / 10);
}

TEST(Speed, FallsWithALowerLimitAndNeverRisesPastWhatWasSeen) {
  EXPECT_NEAR(calls_a_second(pilot(256, 1000), 16), 16, 0.1);
  EXPECT_NEAR(calls_a_second(pilot(16, 1000), 256), 16, 0.1);
}

}  // namespace
}  // namespace otium::estimate
