#include "capacity/policy.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "capacity/demand.h"
#include "capacity/price_feed.h"
#include "capacity/slowdown.h"
#include "compiler/compiler.h"

namespace otium::capacity {
namespace {

constexpr Instant midnight{100 * 24h};

Money cents(int count) { return Money{count * std::int64_t{10'000'000}}; }

SetDemand demand_of(Duration work, Duration window = 24h, Id account = 1) {
  return {.account = account, .deadline = midnight + window, .work = work, .work_p95 = work};
}

class PolicyTest : public testing::Test {
 protected:
  const Decision& at(Duration time) {
    return decision = decide(rules, prices, {midnight + time, sets, phase, price, forced}, decision);
  }
  Duration latest_start() { return at(0s).latest_start.value() - midnight; }

  Rules rules{.startup = 10min, .idle_stop = 2min};
  PriceHistory prices;
  std::vector<SetDemand> sets{demand_of(90min)};
  Phase phase = Phase::off;
  std::optional<Money> price;
  bool forced = false;
  Decision decision;
};

TEST_F(PolicyTest, RunsOnlyForWork) {
  sets.clear();
  EXPECT_FALSE(at(0s).run);
  sets = {demand_of(1s)};
  EXPECT_TRUE(at(1s).run);
}

TEST_F(PolicyTest, StopsAfterIdleStop) {
  phase = Phase::up;
  at(0s);
  sets.clear();
  EXPECT_TRUE(at(119s).run);
  EXPECT_FALSE(at(120s).run);
}

TEST_F(PolicyTest, GathersWorkAcrossRunSetsButNeverStopsForIt) {
  rules.gather = 2h;
  EXPECT_EQ(at(0s).hold, Hold::gathering);
  sets.push_back(demand_of(30min));
  EXPECT_TRUE(at(1s).run);
  phase = Phase::starting;
  sets = {demand_of(1min)};
  EXPECT_TRUE(at(2s).run);
}

TEST_F(PolicyTest, LatestStartFitsStartUpWorkAndPathWithATenthToSpare) {
  sets = {{.deadline = midnight + 24h, .work = 30min, .work_p95 = 70min, .path_p95 = 20min}};
  EXPECT_NEAR(seconds(latest_start()), seconds(24h - 110min), 0.001);
}

TEST_F(PolicyTest, ALaterDeadlineBindsWhenItsWorkIsLarge) {
  sets = {demand_of(10min, 20h), demand_of(580min, 24h)};
  EXPECT_NEAR(seconds(latest_start()), seconds(24h - 11h), 0.001);
}

TEST_F(PolicyTest, AnotherAccountTakesItsFairShareEvenWithALaterDeadline) {
  sets = {demand_of(45min), demand_of(10h, 7 * 24h, 2)};
  EXPECT_NEAR(seconds(latest_start()), seconds(24h - 110min), 0.001);
}

TEST_F(PolicyTest, HoldsAboveTheMaximumPriceAndWhileThePriceIsUnknown) {
  rules.max_price = cents(60);
  EXPECT_EQ(at(0s).hold, Hold::price);
  price = cents(61);
  EXPECT_EQ(at(1s).hold, Hold::price);
  price = cents(60);
  EXPECT_TRUE(at(2s).run);
}

TEST_F(PolicyTest, StartsAtLatestStartWhateverThePriceAndDoesNotStopWhenItGetsAhead) {
  rules.max_price = cents(60);
  price = cents(900);
  const Duration due = latest_start();
  EXPECT_FALSE(at(due - 1s).run);
  EXPECT_TRUE(at(due).run);
  phase = Phase::up;
  sets = {demand_of(20min)};
  EXPECT_TRUE(at(due + 15min).run);
  sets = {demand_of(5h, 7 * 24h)};
  EXPECT_EQ(at(due + 40min).hold, Hold::price);
}

TEST_F(PolicyTest, ARisingPriceStopsALongJobButNotOneThatIsNearlyDone) {
  rules.max_price = cents(60);
  price = cents(90);
  phase = Phase::up;
  EXPECT_EQ(at(0s).hold, Hold::price);
  sets = {demand_of(5min)};
  EXPECT_TRUE(at(1s).run);
}

TEST_F(PolicyTest, WithoutAMaximumHistoryDecidesAndAFullWindowIsNotChoosy) {
  price = cents(100);
  prices.record(midnight - 48h, cents(100));
  EXPECT_TRUE(at(0s).run) << "it has never been cheaper";

  prices.record(midnight - 24h, cents(50));
  prices.record(midnight, cents(100));
  EXPECT_EQ(at(1s).hold, Hold::price);
  sets = {demand_of(15h)};
  EXPECT_TRUE(at(2s).run);
}

TEST_F(PolicyTest, AnOperatorOverridesEveryHoldUntilThePoolIsIdle) {
  rules.gather = 5h;
  forced = true;
  EXPECT_TRUE(at(0s).run);
  forced = false;
  phase = Phase::up;
  sets.clear();
  EXPECT_FALSE(at(2min).run);
  phase = Phase::off;
  sets = {demand_of(1min)};
  EXPECT_EQ(at(3min).hold, Hold::gathering);
}

TEST_F(PolicyTest, SpillsOnlyOnceThePoolHasHadItsChanceAndUntilItIsAhead) {
  EXPECT_FALSE(at(23h).spill) << "there is no overflow";
  rules.overflow_startup = 10min;
  const Duration due = latest_start();
  EXPECT_FALSE(at(due + rules.startup).spill);
  EXPECT_TRUE(at(24h - 110min + 1s).spill);
  phase = Phase::up;
  sets = {demand_of(65min)};
  EXPECT_TRUE(at(24h - 90min).spill);
  sets = {demand_of(10min)};
  EXPECT_FALSE(at(24h - 60min).spill);
}

TEST_F(PolicyTest, KeepsTheOverflowToTheEndWhenThePoolHasNeverCome) {
  rules.overflow_startup = 10min;
  for (Duration time{}; time < 22h; time += 10min) {
    sets = {demand_of(22h - time)};
    EXPECT_TRUE(at(time).spill) << format_duration(time);
  }
}

// The pool is dear, and comes and goes as it likes. The overflow always comes.
RC_GTEST_PROP(Policy, MeetsEveryDeadlineThatTheOverflowAloneWouldHave, (const std::vector<bool>& outages)) {
  const Duration startup = *rc::gen::inRange(0, 20) * 1min;
  const Duration gather = *rc::gen::inRange(0, 200) * 1min;
  Duration left = *rc::gen::inRange(1, 300) * 1min;
  const Duration window = startup + left + *rc::gen::inRange(0, 300) * 1min;
  const Rules rules{startup, 0s, gather, cents(*rc::gen::element(1, 3)), startup, 1min};

  Decision decision;
  Duration pool_age{};
  Duration overflow_age{};
  for (Duration time{}; time < window && left > 0s; time += 1min) {
    const bool is_out = !outages.empty() && outages[time / 7min % outages.size()];
    if (is_out) pool_age = 0s;
    const Phase phase = pool_age == 0s ? Phase::off : pool_age < startup ? Phase::starting : Phase::up;
    const SetDemand set = demand_of(left, window);
    decision = decide(rules, {}, {midnight + time, {&set, 1}, phase, cents(2)}, decision);
    pool_age = decision.run && !is_out ? pool_age + 1min : 0s;
    overflow_age = decision.spill ? overflow_age + 1min : 0s;
    if (std::max(pool_age, overflow_age) > startup) left -= 1min;
  }
  RC_ASSERT(left.count() == 0);
}

TEST(PriceHistory, WeighsPricesByHowLongTheyLastedInThePastWeek) {
  PriceHistory prices;
  EXPECT_EQ(prices.quantile(0.5, midnight), std::nullopt);
  prices.record(midnight - 30 * 24h, cents(1));
  prices.record(midnight - 20 * 24h, cents(80));
  EXPECT_TRUE(prices.record(midnight - 24h, cents(40)));
  EXPECT_FALSE(prices.record(midnight - 12h, cents(40)));
  EXPECT_EQ(prices.quantile(0.1, midnight), cents(40));
  EXPECT_EQ(prices.quantile(0.2, midnight), cents(80));
}

TEST(Price, IsReadAsPeopleAndProgramsWriteIt) {
  for (const char* text : {"0.60", " 0.6\r\n", "\uFEFF0.60\n", "$0.60", ".6", "6e-1", "0.6000000000000001"}) {
    EXPECT_EQ(parse_price(text).value_or(Money()), cents(60)) << text;
  }
  for (const char* text : {"", "0,60", "-1", "nan", "inf", "0.6 0.7", R"({"price": 0.6})"}) {
    EXPECT_FALSE(parse_price(text)) << text;
  }
}

SetDemand after_an_hour_of_doing(Duration each_minute, bool is_full) {
  Slowdown slowdown(0s, 0s);
  for (int minute = 0; minute <= 60; ++minute) {
    slowdown.observe(midnight + minute * 1min, {{1, demand_of(10h - minute * each_minute)}}, is_full);
  }
  return slowdown.correct(demand_of(1h));
}

TEST(Slowdown, LengthensEstimatesOnlyForAPoolThatWasSlowWhileFull) {
  EXPECT_NEAR(seconds(after_an_hour_of_doing(20s, true).work_p95) / 3600, 62.0 / 22, 0.001);
  EXPECT_EQ(after_an_hour_of_doing(20s, false).work_p95, 1h);
  EXPECT_EQ(after_an_hour_of_doing(3min, true).work_p95, 1h);
}

class DemandTest : public testing::Test {
 protected:
  DemandTest() {
    config.pools = {{.name = "gpu", .urls = {"a", "b"}, .max_in_flight = 5},
                    {.name = "big", .max_in_flight = 2}};
    config.catalog.products = {{.name = "small", .home = {"gpu"}, .startup = 5min},
                               {.name = "large", .home = {"big"}, .startup = 7min}};
  }

  static std::shared_ptr<const plan::Plan> two_steps(std::string_view second_product) {
    return compiler::compile(R"(
name: two
nodes:
  first:
    target: { product: small }
    estimate: { p50: 1s, p95: 3s }
    body: { messages: [{ role: user, content: "${input.text}" }] }
  second:
    estimate: { p50: 10s, p95: 20s }
    body: { messages: [{ role: user, content: "${nodes.first.output}" }] }
    target:
      product: )" + std::string(second_product),
                             nullptr)
        .plan;
  }

  std::optional<SetDemand> demand_on(int pool) const {
    return estimate_demand(config, config.pools[pool], progress);
  }

  config::Config config;
  SetProgress progress{.running = 1000,
                       .unfinished = {600, 1000},
                       .backlog = {{.product = "small", .pool = "gpu", .queued = 7}}};
};

TEST_F(DemandTest, CountsRunsThatAreNotLoadedAndStepsThatAreNotReady) {
  progress.plan = two_steps("small");
  EXPECT_EQ(demand_on(0)->work, (600 * 1s + 1000 * 10s) / 10);
  EXPECT_EQ(demand_on(0)->work_p95, (600 * 3s + 1000 * 20s) / 10);
  EXPECT_EQ(demand_on(0)->path_p95, 23s);
}

TEST_F(DemandTest, LeavesTimeForWorkThatFollowsOnAnotherPool) {
  progress.plan = two_steps("large");
  EXPECT_EQ(demand_on(0)->work_p95, 600 * 3s / 10);
  EXPECT_EQ(demand_on(0)->path_p95, 23s + 1000 * 20s / 2);
  EXPECT_FALSE(demand_on(1)) << "nothing is ready for it yet";
}

TEST_F(DemandTest, RunsHeldForMoneyNeedTimeButAreNotGathered) {
  progress.plan = two_steps("large");
  progress.running = 100;
  progress.held = 500;
  EXPECT_EQ(demand_on(0)->work, 100 * 1s / 10);
  EXPECT_EQ(demand_on(0)->work_p95, 600 * 3s / 10);
}

TEST_F(DemandTest, AnOrdinaryBatchIsAsLargeAsItsLines) {
  progress.plan = plan::passthrough_plan();
  const Duration thousand = demand_on(0)->work;
  EXPECT_GT(thousand, 1000 * 1s / 10);
  progress.running = 2000;
  EXPECT_NEAR(seconds(demand_on(0)->work), 2 * seconds(thousand), 0.001);
}

}  // namespace
}  // namespace otium::capacity
