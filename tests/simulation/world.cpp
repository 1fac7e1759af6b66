#include "world.h"

#include <algorithm>
#include <functional>
#include <list>

#include "ailments.h"
#include "replica.h"
#include "users.h"
#include "violation.h"

namespace otium::simulation {
namespace {

// Ten seconds before a month ends, so that the limit starts afresh in the storm.
constexpr Instant dawn = std::chrono::sys_days{std::chrono::year{2030} / 2 / 1} - 10s;
constexpr int events_in_a_storm = 24;

// Far less than the long window, so that a stalled run cannot hide behind its expiry.
constexpr Duration calm_allowed = 10min;

// For up to 20 calls of at most half a second, on as few as two slots that sick neighbours use too.
constexpr Duration healthy_allowed = 2min;

// Provider batches are given up about a minute into this window. It is as short as their time to cancel
// allows.
constexpr Duration tight_window = 12min;

// Every fourth world has a provider's Batch API.
const backend::Dialect* provider_of(std::uint64_t seed) {
  if (seed % 4 != 0) return nullptr;
  return seed % 8 == 0 ? &backend::openai_dialect() : &backend::anthropic_dialect();
}

void use_batch_api(config::Pool& pool, const backend::Dialect& provider, Dice& dice) {
  pool.dialect = &provider;
  pool.urls.resize(1);
  pool.timeout = 2s;
  pool.batch_api = {.poll = 1s,
                    .gather = dice.pick<Duration>({0s, 1s}),
                    .max_requests = dice.pick<std::int64_t>({3, 1000}),
                    .max_bytes = dice.pick<std::int64_t>({1500, 1'000'000})};
}

config::Config make_config(Dice& dice, const backend::Dialect* provider) {
  config::Config config{.egress_allow = {"127.0.0.0/8"}};
  config::Pool& pool = config.pools.front();
  pool.urls = {"http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"};
  pool.urls.resize(static_cast<std::size_t>(dice.between(1, 2)));
  pool.max_in_flight = dice.pick<int>({2, 5, 32});
  if (dice.one_in(3)) pool.dialect = &backend::llama_cpp_dialect();  // which caches for each slot
  pool.limits.slots = 5;
  if (provider) use_batch_api(pool, *provider, dice);
  config.pools.push_back({.name = "dead", .urls = {std::string(dead_pool_url)}, .max_in_flight = 2});
  config.catalog.windows = {{"12s", 12s, "rush"}, {"12m", tight_window, "tight"}, {"24h", 24h, "standard"}};
  const plan::Price price{{1'000'000'000}, {2'000'000'000}};
  for (plan::Product& product : config.catalog.products) {
    product.prices = {{"12s", price}, {"12m", price}, {"24h", price}};
    if (product.name == "otium-large") product.home.pool = "dead";
  }
  return config;
}

engine::Window make_window(Dice& dice) {
  if (dice.one_in(3)) return {};
  return {.runs = dice.pick<std::int64_t>({1, 4, 16}),
          .bytes = dice.pick<std::size_t>({64, 4096}),
          .working_bytes = dice.pick<std::size_t>({1, 16'384}),
          .runs_per_commit = dice.pick<std::int64_t>({1, 64}),
          .sets_per_commit = dice.pick<std::size_t>({1, 4})};
}

class World {
 public:
  explicit World(std::uint64_t seed)
      : dice_(seed), config_(make_config(dice_, provider_of(seed))), has_shortcuts_(seed % 5 == 1) {
    if (provider_of(seed)) provider_.emplace(around_, [this](Duration duration) { pass(duration); });
    const std::int64_t replicas = dice_.between(1, 3);
    around_.has_replicas = replicas > 1;
    for (std::int64_t made = 0; made < replicas; ++made)
      replicas_.emplace_back(around_, provider_ ? &*provider_ : nullptr);
  }

  void run() {
    users_.submit();
    for (int event = 0; event < events_in_a_storm; ++event) {
      pass(dice_.between(0s, 2s));
      dice_.one_in(3) ? strike() : users_.do_something();
    }
    around_.stormy = false;
    users_.lift_limits();
    if (dice_.one_in(2)) live_beside_the_sick();
    around_.sick = false;
    pass_until([&] { return !users_.are_waiting(); }, calm_allowed);
    if (dice_.one_in(4) && !users_.are_waiting()) live_through_trouble();
    if (provider_ && dice_.one_in(2)) outlast_the_provider();
    pass_until([&] { return !users_.are_waiting(); }, calm_allowed);
    invariants_.check_at_end();
    if (provider_) invariants_.check_purchases(provider_->provider());
  }

 private:
  void outlast_the_provider() {
    provider_->make_batches_endless();
    const Id hurried = users_.submit_healthy("12m");
    require(pass_until([&] { return users_.has_ended(hurried); }, tight_window),
            "a run set ends in its window however long the provider's batches take");
    require(invariants_.count_failures(hurried) == 0,
            "what a provider's batch has not finished is sent directly");
  }

  void live_beside_the_sick() {
    // Leases are on the real clock, so a crashed engine's share of a pool lasts as much longer as it went
    // back.
    pass(set_back_);
    for (std::int64_t sets = dice_.between(1, 6); sets > 0; --sets) users_.submit_sick();
    pass(dice_.between(0s, 5s));
    const Id healthy = users_.submit_healthy();
    require(pass_until([&] { return users_.has_ended(healthy); }, healthy_allowed),
            "a healthy run set ends however sick its neighbours are");
    require(invariants_.count_failures(healthy) == 0, "a healthy row does not fail beside sick ones");

    const Id ailing = users_.submit_with_one_sick_row();
    require(pass_until([&] { return users_.has_ended(ailing); }, calm_allowed),
            "a row that always fails ends after bounded tries");
    require(invariants_.count_failures(ailing) == 1, "a row that always fails does so alone");
  }

  void live_through_trouble() {
    around_.trouble.emplace(dice_, around_.now);
    const Id healthy = users_.submit_healthy();
    pass_until([&] { return users_.has_ended(healthy); }, calm_allowed);
    require(invariants_.count_failures(healthy) == 0, "a server's own outage or rate limit fails no row");
  }

  // False if the time ran out first.
  bool pass_until(const std::function<bool()>& is_done, Duration allowed) {
    for (Duration passed{}; passed < allowed && !is_done(); passed += 1s) pass(1s);
    return is_done();
  }

  Replica& any_replica() {
    return *std::next(replicas_.begin(), dice_.between(0, std::ssize(replicas_) - 1));
  }

  void pass(Duration duration) {
    const Instant end = around_.now + duration;
    for (int turns_at_one_instant = 0; around_.now < end;) {
      Instant next = end;
      std::int64_t calls = 0;
      for (Replica& replica : replicas_) next = std::min(next, replica.act());
      for (const Replica& replica : replicas_) calls += replica.calls_under_lease();
      const config::Pool& pool = config_.pools.front();
      require(calls <= std::ssize(pool.urls) * pool.max_in_flight, "a pool's limit holds across replicas");

      turns_at_one_instant = next > around_.now ? 0 : turns_at_one_instant + 1;
      require(turns_at_one_instant < 1000, "an engine does not spin");
      around_.now = std::max(around_.now, next);
    }
  }

  void strike() {
    switch (dice_.between(0, 4)) {
      case 0:
      case 1: return any_replica().crash();
      case 2: return any_replica().freeze(dice_.between(1s, 16s));
      case 3: around_.backend_down_until = around_.now + dice_.between(1s, 8s); return;
      default: return set_clock(dice_.pick<Duration>({-1min, -2s, 20s, 20s, 25h}));
    }
  }

  void set_clock(Duration by) {
    if (provider_) provider_->shift(by);
    around_.now += by;
    set_back_ += std::max(-by, Duration::zero());
    around_.backend_down_until += by;
    for (Replica& replica : replicas_) replica.shift(by);
  }

  Dice dice_;
  const config::Config config_;
  const bool has_shortcuts_;
  const std::unique_ptr<store::Database> database_ = must(store::open_sqlite(":memory:"));
  store::Vault vault_{Key::from_bytes(std::string(32, 'k')).value()};
  const bool honours_limits_ = dice_.one_in(2);
  Invariants invariants_{*database_, honours_limits_};
  Surroundings around_{.dice = dice_,
                       .config = config_,
                       .database = *database_,
                       .vault = vault_,
                       .invariants = invariants_,
                       .honours_limits = honours_limits_,
                       .has_shortcuts = has_shortcuts_,
                       .window = make_window(dice_),
                       .now = dawn};
  std::optional<ProviderLink> provider_;
  std::list<Replica> replicas_;
  Duration set_back_{};  // how far the clock has gone back, in all
  Users users_{around_, [this] {
                 if (!replicas_.empty()) any_replica().wake();
               }};
};

}  // namespace

void simulate(std::uint64_t seed) { World(seed).run(); }

}  // namespace otium::simulation
