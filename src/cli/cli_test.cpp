#include <csignal>
#include <filesystem>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/crypto.h"
#include "base/text.h"
#include "cli/display.h"
#include "cli/file.h"
#include "cli/limits.h"
#include "cli/progress.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

TEST(Display, ShowsDollarsToTheCentOrToThreeDigits) {
  EXPECT_EQ(format_dollars({}), "$0.00");
  EXPECT_EQ(format_dollars({12'345'000'001}), "$12.35");
  EXPECT_EQ(format_dollars({123'456}), "$0.000123");
  EXPECT_EQ(format_dollars({-500'000'000}), "-$0.50");
}

TEST(Display, LetsNoTextSteerATerminal) { EXPECT_EQ(printable("a\x1b[2J\rb\n"), "a\\u001b[2J\\u000db\n"); }

class ReplacedFile : public testing::Test {
 protected:
  ReplacedFile() {
    ensure(create_folder(folder_) && replace_file(path_, "earlier"), "the test's file can be written");
  }
  ~ReplacedFile() override { std::filesystem::remove_all(folder_); }

  // Writes more than a buffer holds, and then ends as `end` does.
  Result<> replace_halfway(const std::function<Result<>()>& end) const {
    return File::replace(
        path_, [&](const tables::ByteSink& sink) { return sink(std::string(1 << 20, 'x')).and_then(end); });
  }
  void expect_only(std::string_view content) const {
    EXPECT_EQ(read_file(path_, 100).value(), content);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_), {}), 1);
  }

  const std::string folder_ = testing::TempDir() + to_hex(random_bytes(8));
  const std::string path_ = folder_ + "/results.csv";
};

TEST_F(ReplacedFile, IsTheNewOneAfterSuccess) {
  ASSERT_TRUE(replace_file(path_, "later"));
  expect_only("later");
}

TEST_F(ReplacedFile, IsTheOldOneAfterAFailure) {
  EXPECT_FALSE(replace_halfway([] { return fail(Fault::unavailable, "broken", "the source broke"); }));
  expect_only("earlier");
}

TEST_F(ReplacedFile, IsTheOldOneAfterCtrlC) {
  const auto press_ctrl_c = [] {
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
    return Result<>();
  };
  EXPECT_EXIT(std::ignore = replace_halfway(press_ctrl_c), testing::KilledBySignal(SIGINT), "");
  expect_only("earlier");
}

TEST(Progress, GivesDoneFailedRateCostAndTimeLeft) {
  RateMeter rate;
  rate.record(Instant(0s), 0);
  rate.record(Instant(10s), 200);
  const Json run_set =
      parse_json(R"({"total":1400,"counts":{"succeeded":198,"partial":2},"cost_usd":0.03})").value();
  EXPECT_EQ(describe_progress(report_on(run_set), rate.per_second()),
            "200/1,400 done, 2 failed, 20/s, $0.03, 1m left");
}

class LimitWatchTest : public testing::Test {
 protected:
  // Whether the watch cancels the run set on seeing it so.
  bool cancels(LimitWatch& watch, const RunSetReport& report, Duration at = {}) {
    bool has_cancelled = false;
    EXPECT_TRUE(watch.check(report, Instant(at), [&] {
      has_cancelled = true;
      return Result<>();
    }));
    return has_cancelled;
  }

  static RunSetReport after(std::int64_t succeeded, std::int64_t failed) {
    return {.total = 1000,
            .counts = {{core::RunStatus::succeeded, succeeded}, {core::RunStatus::failed, failed}}};
  }
};

TEST_F(LimitWatchTest, JudgesAShareFromAHundredEndedItemsOn) {
  LimitWatch watch({.max_failed = Limits::Failures{10, true}});
  EXPECT_FALSE(cancels(watch, after(49, 50)));
  EXPECT_FALSE(cancels(watch, after(450, 50)));
  EXPECT_TRUE(cancels(watch, after(450, 51)));
}

TEST_F(LimitWatchTest, DoesNotCountAWaitForALowerPriceAsSilence) {
  LimitWatch watch({.give_up_after = 10min});
  RunSetReport waiting = after(1, 0);
  waiting.holds = {{.reason = "price"}};
  EXPECT_FALSE(cancels(watch, waiting));
  EXPECT_FALSE(cancels(watch, waiting, 1h));
  EXPECT_FALSE(cancels(watch, after(1, 0), 1h + 9min));
  EXPECT_TRUE(cancels(watch, after(1, 0), 1h + 10min));
}

TEST_F(LimitWatchTest, GivesUpOnAServerThatCannotBeReached) {
  LimitWatch watch({.give_up_after = 10min});
  EXPECT_FALSE(cancels(watch, after(1, 0)));
  const Failure unreachable = fail(Fault::unavailable, "unreachable", "");
  EXPECT_EQ(watch.check(unreachable, Instant(9min), {}).error().code, "unreachable");
  EXPECT_EQ(exit_status_of(watch.check(unreachable, Instant(10min), {}).error()), 4);
}

}  // namespace
}  // namespace otium::cli
