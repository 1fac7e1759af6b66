#include "capacity/pool_controller.h"

#include <atomic>
#include <thread>

#include <gtest/gtest.h>

#include "capacity/child.h"

namespace otium::capacity {
namespace {

using Move = Machine::Move;

constexpr Instant noon{100 * 24h + 12h};

std::string failure_of(const Arguments& command, Duration timeout = 1min) {
  const Result<> outcome = Child::run(command, {}, timeout, {});
  return outcome ? "" : outcome.error().message;
}

TEST(Child, SaysHowACommandFailed) {
  EXPECT_EQ(failure_of({"true"}), "");
  EXPECT_EQ(failure_of({"/bin/sh", "-c", "exit 3"}), "`sh` exited with status 3");
  EXPECT_EQ(failure_of({"sh", "-c", "kill -9 $$"}), "`sh` was killed by signal 9");
  EXPECT_EQ(failure_of({"./no/such-program"}), "`such-program` cannot be run: No such file or directory");
  EXPECT_EQ(failure_of({"sleep", "600"}, 40ms), "`sleep` did not finish within 40ms");
}

TEST(Child, GetsItsArgumentsAsTheyAreAndNoneOfOurKeys) {
  EXPECT_EQ(failure_of({"test", "$HOME; *", "=", "$HOME; *"}), "");
  setenv("OTIUM_MASTER_KEY", "secret", 1);
  EXPECT_EQ(failure_of({"printenv", "OTIUM_MASTER_KEY"}), "`printenv` exited with status 1");
  unsetenv("OTIUM_MASTER_KEY");
}

struct ScriptedDriver : Driver {
  Result<> start(const std::stop_token& stop) override {
    while (hangs && !stop.stop_requested()) std::this_thread::sleep_for(1ms);
    return outcome();
  }
  Result<> stop(const std::stop_token&) override { return outcome(); }
  Result<> outcome() const {
    return fails ? fail(Fault::unavailable, "scripted", "no machines") : Result<>();
  }

  std::atomic<bool> fails = false;
  std::atomic<bool> hangs = false;
};

class MachineTest : public testing::Test {
 protected:
  void settle_as(std::string_view state) {
    while (machine.state_after(Move::none) != state) {
      std::this_thread::sleep_for(1ms);
      machine.observe(noon);
    }
  }
  void move(bool wanted, std::string_view state) {
    machine.make(machine.next_move(wanted, noon + 1h));
    settle_as(state);
  }

  config::Pool pool{
      .urls = {"simulated"}, .dialect = &backend::simulated_dialect(), .capacity = config::Capacity()};
  ScriptedDriver* driver = new ScriptedDriver;
  Machine machine{pool, std::unique_ptr<Driver>(driver), false, config::Timers()};
};

TEST_F(MachineTest, AFailedStartIsRetriedEverMoreSlowlyAndStillStopped) {
  driver->fails = true;
  for (const Duration pause : {500ms, 1000ms, 2000ms}) {
    move(true, "unavailable");
    EXPECT_EQ(machine.next_move(true, noon + pause - 1ms), Move::none);
    EXPECT_EQ(machine.next_move(true, noon + pause), Move::start);
  }
  EXPECT_EQ(machine.trouble(), "no machines");
  EXPECT_EQ(machine.phase(), Phase::off);
  EXPECT_EQ(machine.next_move(false, noon), Move::stop);
}

TEST_F(MachineTest, AFailedStopIsNeverTakenForAStop) {
  move(true, "up");
  driver->fails = true;
  move(false, "unavailable");
  driver->fails = false;
  move(false, "off");
  EXPECT_EQ(machine.trouble(), "");
}

TEST_F(MachineTest, AStartThatIsNoLongerWantedIsCutShortAndUndone) {
  driver->hangs = true;
  driver->fails = true;
  move(true, "starting");
  move(false, "unavailable");
  EXPECT_EQ(machine.trouble(), "");
  EXPECT_EQ(machine.next_move(false, noon), Move::stop);
}

class LeaseTest : public testing::Test {
 protected:
  Id renew(Id autoscaler, Duration time) {
    return *database->write([&](store::Sql& sql) {
      const Id renewed = store::renew_autoscaler(sql, autoscaler, noon + time, noon + time + 10s);
      store::claim_pool(sql, renewed, "gpu");
      return renewed;
    });
  }
  bool hand_over(Id autoscaler) {
    return *database->write([&](store::Sql& sql) { return store::hand_over_pools(sql, autoscaler, noon); });
  }
  store::StoredPool row() { return database->read(store::read_pools)->at(0); }

  std::unique_ptr<store::Database> database = *store::open_sqlite(":memory:");
};

TEST_F(LeaseTest, PassesOnOnlyOnceItHasLapsed) {
  const Id first = renew(0, 0s);
  const Id second = renew(0, 9s);
  EXPECT_EQ(row().autoscaler, first);
  EXPECT_EQ(renew(second, 10s), second);
  EXPECT_EQ(row().autoscaler, second);
  EXPECT_GT(renew(first, 11s), second);
  EXPECT_EQ(row().autoscaler, second);
}

TEST_F(LeaseTest, OfTwoThatLeaveAtOnceOneIsTheLast) {
  const Id first = renew(0, 0s);
  const Id second = renew(0, 0s);
  EXPECT_TRUE(hand_over(first));
  EXPECT_FALSE(hand_over(second));
  renew(second, 0s);
  EXPECT_EQ(row().autoscaler, second);
}

TEST_F(LeaseTest, AControllerWhoseLeaseHasPassedOnStartsNothing) {
  config::Config config;
  config.pools = {{.name = "gpu", .capacity = config::Capacity{.start = {"true"}, .stop = {"true"}}}};
  config.data_dir = "/dev/null";
  const Id stale = renew(0, 0s);
  const Id current = renew(0, 20s);
  for (const auto& [autoscaler, state] : {std::pair(stale, "off"), std::pair(current, "starting")}) {
    PoolController controller(config, config.pools[0], autoscaler, row().record, {}, noon);
    EXPECT_TRUE(controller.update(*database, {}, {.forced = true}, noon));
    EXPECT_EQ(row().record.state, state);
    EXPECT_EQ(controller.is_done_closing(), autoscaler == stale);
  }
}

}  // namespace
}  // namespace otium::capacity
