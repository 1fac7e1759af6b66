#include "engine/batches/direct_plan.h"

#include <gmock/gmock.h>

namespace otium::engine {
namespace {

using testing::ElementsAre;

constexpr Instant set_created{1000h};
constexpr Duration time_to_cancel = 13min;  // with three polls

// For one step whose calls take ten seconds, on a pool of a hundred slots, in a window of a day.
Duration reserve_for(std::int64_t runs, plan::RateLimits limits = {}) {
  config::Config config;
  config.pools.front() = {.name = "default", .urls = {"http://provider"}, .max_in_flight = 100};
  plan::Product& product = config.catalog.products.front();
  product.home.limits = limits;
  const plan::Step step{.estimate = {.tokens_in = 900, .tokens_out = 100, .p50 = 10s, .p95 = 10s},
                        .product = product.name};
  const store::OpenSet set{
      .row = {.created_at = set_created, .expires_at = set_created + 24h},
      .terms = {.plan = std::make_shared<const plan::Plan>(plan::Plan{.steps = {step}})}};
  const Instant latest_start = plan_direct_calls(config, config.pools.front(), set, {&runs, 1}).latest_start;
  return std::chrono::round<std::chrono::minutes>(set.row.expires_at - latest_start - time_to_cancel);
}

TEST(DirectPlan, KeepsTwiceTheTimeThatDirectCallsNeed) {
  EXPECT_EQ(reserve_for(10), 2h);
  EXPECT_EQ(reserve_for(108'000), 6h);
  EXPECT_EQ(reserve_for(18'000, {.requests_per_minute = 100}), 6h);
  EXPECT_EQ(reserve_for(18'000, {.requests_per_minute = 100, .tokens_per_minute = 50'000}), 12h);
}

TEST(DirectPlan, LeavesBatchesSomeTimeInATightWindow) {
  EXPECT_EQ(reserve_for(720'000), 22h);
  EXPECT_EQ(reserve_for(2'000'000), 12h);
}

TEST(DirectPlan, RunSetsTakeTurnsAtTheirPool) {
  const auto batch = [](Id set, const char* pool) {
    return store::ProviderBatch{.run_set = set,
                                .target = {.pool = pool},
                                .direct = {set_created + 18h, 4h},
                                .set_created_at = set_created,
                                .set_expires_at = set_created + 24h};
  };
  const std::vector batches{batch(1, "one"), batch(2, "one"), batch(2, "one"), batch(3, "one"),
                            batch(4, "other")};
  EXPECT_THAT(latest_starts_in_turn(batches),
              ElementsAre(set_created + 18h, set_created + 14h, set_created + 14h, set_created + 12h,
                          set_created + 18h));
}

}  // namespace
}  // namespace otium::engine
