#include "config/timers.h"

#include <gmock/gmock.h>

namespace otium::config {
namespace {

TEST(Timers, KeepTheProductionDefaultsWithoutOverrides) {
  const Timers expected{.lease = 10s,
                        .retry_backoff = 500ms,
                        .poll_interval = 1s,
                        .health_check_interval = 1s,
                        .drain_timeout = 5s,
                        .no_answer_interval = 15s};
  EXPECT_EQ(override_timers({}, "").value(), expected);
}

TEST(Timers, AreEachOverriddenByName) {
  const Timers expected{.lease = 1ms,
                        .retry_backoff = 2ms,
                        .poll_interval = 3ms,
                        .health_check_interval = 4ms,
                        .drain_timeout = 5ms,
                        .no_answer_interval = 6ms};
  const Result<Timers> timers =
      override_timers({},
                      "lease=1ms,retry_backoff=2ms,poll_interval=3ms,"
                      "health_check_interval=4ms,drain_timeout=5ms,no_answer_interval=6ms");
  EXPECT_EQ(timers.value(), expected);
}

TEST(Timers, TakeTheLastValueAndKeepTheOthers) {
  EXPECT_EQ(override_timers({.drain_timeout = 1min}, "lease=1s, lease = 2s").value(),
            (Timers{.lease = 2s, .drain_timeout = 1min}));
}

TEST(Timers, RejectAnInvalidEntryAndSayWhatIsExpected) {
  const auto get_error = [](std::string_view overrides) {
    return override_timers({}, overrides).error_or(Error()).message;
  };
  EXPECT_EQ(get_error("lease=2s,lease"),
            "OTIUM_TIMERS has the invalid entry 'lease': expected NAME=DURATION, such as lease=2s");
  EXPECT_THAT(get_error("leese=2s"), testing::HasSubstr("one of the names lease, retry_backoff, "));
  for (const char* entry : {"lease=", "lease=2", "lease=0s", "lease=-1s", "lease=25h"})
    EXPECT_THAT(get_error(entry), testing::HasSubstr("a duration from 1ms to 1d")) << entry;
}

}  // namespace
}  // namespace otium::config
