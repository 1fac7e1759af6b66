// Runs a three-step workflow on the real engine and keeper, against the simulation's provider, in virtual
// time. It prints one line of JSON for bench/provider_batches.py.

#include <map>
#include <span>
#include <string>

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "engine/batches/keeper.h"
#include "engine/engine.h"
#include "provider.h"
#include "service/admin/accounts.h"
#include "service/admin/workflows.h"
#include "service/submit/items.h"
#include "violation.h"

namespace otium::simulation {
namespace {

constexpr std::string_view workflow = R"(
name: chain
nodes:
  first:
    target: &target { product: otium-small }
    estimate: &estimate { tokens_in: 400, tokens_out: 100 }
    body: { messages: [{ role: user, content: "First: ${input.text}" }] }
    output: &output { validators: [{ type: regex, pattern: "^good" }], on_invalid: { retry: 3 } }
  second:
    target: *target
    estimate: *estimate
    body: { messages: [{ role: user, content: "Second: ${input.text} ${nodes.first.output}" }] }
    output: *output
  third:
    target: *target
    estimate: *estimate
    body: { messages: [{ role: user, content: "Third: ${input.text} ${nodes.second.output}" }] }
    output: *output
)";

constexpr Instant dawn = std::chrono::sys_days{std::chrono::year{2030} / 1 / 1};
constexpr Duration direct_call_time = 3s;
constexpr Duration overview_spacing = 1min;
const plan::Price price{.input = {1'000'000'000}, .output = {4'000'000'000}};
constexpr Money price_of_call{400 * 1000 + 100 * 4000};

struct Scenario {
  std::int64_t items = 0;
  std::uint64_t seed = 0;
  Duration shortest{};  // of a batch; zero: no batches
  Duration longest{};
  bool finishes_lines_evenly = true;
};

config::Config make_config(const Scenario& scenario) {
  config::Config config;
  config::Pool& pool = config.pools.front();
  pool.urls = {"http://127.0.0.1:1/v1"};
  pool.dialect = &backend::openai_dialect();
  if (scenario.shortest > 0s) pool.batch_api = config::BatchApi();
  for (plan::Product& product : config.catalog.products) product.prices = {{"24h", price}, {"7d", price}};
  return config;
}

class Trial final : engine::Network, http::Transport {
 public:
  explicit Trial(const Scenario& scenario) : scenario_(scenario) {}

  Json run() {
    const Id set = submit();
    const auto find_set = [&] {
      return must(database_->read([&](store::Sql& sql) { return store::find_run_set(sql, set).value(); }));
    };
    while (!find_set().ended_at) now_ = std::max(now_, act());
    return must(database_->read([&](store::Sql& sql) {
      return Json::object({{"succeeded", store::read_run_counts(sql, set).with(core::RunStatus::succeeded)},
                           {"hours", seconds(now_ - dawn) / 3600},
                           {"batches", provider_.batches_created()},
                           {"direct_calls", direct_calls_},
                           {"bill", bill_.to_json()},
                           {"ledger", store::read_cost(sql, set).to_json()}});
    }));
  }

 private:
  Id submit() {
    const service::Context context{config_, *database_, vault_, [this] { return now_; }, [] {}};
    const Id account = must(service::create_account(context, {"bench"})).account.id;
    must(service::publish_workflow(context, account, workflow));
    const auto open = [&]() -> tables::ItemSource {
      return [&, made = std::int64_t{0}]() mutable -> std::optional<tables::Item> {
        if (made++ == scenario_.items) return std::nullopt;
        return tables::Item{.custom_id = std::to_string(made),
                            .input = Json::object({{"text", std::to_string(made)}})};
      };
    };
    return must(service::submit_items(context, account, {"chain", "24h"}, open)).run_set;
  }

  // Does all that is due, and gives the time at which there will be more.
  Instant act() {
    while (!replies_.empty() && replies_.begin()->first <= now_) {
      auto [ticket, reply] = std::move(replies_.extract(replies_.begin()).mapped());
      engine_.receive(ticket, std::move(reply), now_);
    }
    if (now_ >= overview_at_) {
      engine_.request_overview();
      overview_at_ = now_ + overview_spacing;
    }
    for (engine_.work(now_); engine_.has_commit(now_); engine_.work(now_))
      engine_.end_commit(must(store::apply(*database_, vault_, engine_.begin_commit(now_))), now_);
    const Instant keeper_at = keeper_.work(engine_.id());
    return std::min({keeper_at, overview_at_, engine_.next_timer(now_),
                     replies_.empty() ? never : replies_.begin()->first});
  }

  // One answer in twenty is rejected, and they are the same ones in every scenario.
  http::Reply answer(const http::Call& call, Money charge) {
    bill_ += charge;
    const Digest request = digest_of(call.body);
    const Digest roll = digest_of(fmt::format("{} {}", times_asked_[request]++, call.body));
    const bool is_bad = stable_hash({roll.data(), roll.size()}) % 20 == 0;
    return {.status = 200,
            .body = fmt::format(R"({{"choices":[{{"message":{{"content":"{}"}},"finish_reason":"stop"}}],)"
                                R"("usage":{{"prompt_tokens":400,"completion_tokens":100}}}})",
                                is_bad ? "bad" : "good")};
  }

  void start(engine::Outgoing outgoing) override {
    ++direct_calls_;
    replies_.emplace(now_ + direct_call_time,
                     std::pair(outgoing.ticket, answer(outgoing.call, price_of_call)));
  }
  void abandon(engine::Ticket /*ticket*/) override {}

  http::Reply send(const http::Call& call) override { return provider_.handle(call, now_); }
  http::Reply send(const http::Call& call, const http::StreamedBody& body) override {
    return send(with_body(call, body).value());
  }
  http::Reply download(const http::Call& call, const std::function<bool(std::string_view)>& sink) override {
    http::Reply reply = send(call);
    sink(std::exchange(reply.body, {}));
    return reply;
  }

  const Scenario scenario_;
  const config::Config config_ = make_config(scenario_);
  const std::unique_ptr<store::Database> database_ = must(store::open_sqlite(":memory:"));
  store::Vault vault_{Key::generate()};
  Dice dice_{scenario_.seed};
  Instant now_ = dawn;
  Instant overview_at_;
  Money bill_;  // as the provider counts it
  std::int64_t direct_calls_ = 0;
  std::map<Digest, int> times_asked_;
  std::multimap<Instant, std::pair<engine::Ticket, http::Reply>> replies_;
  Provider provider_{
      {.batch_time = [this] { return dice_.between(scenario_.shortest, scenario_.longest); },
       .cancel_time = 10min,
       .answer = [this](const http::Call& call) { return answer(call, {price_of_call.nanos / 2}); },
       .finishes_lines_evenly = scenario_.finishes_lines_evenly},
      dice_};
  engine::Statistics statistics_;
  engine::Engine engine_{{config_, vault_.ids(), *this, statistics_}};
  engine::BatchKeeper keeper_{
      {config_, *database_, vault_, *this, [this] { return now_; }, [this] { overview_at_ = now_; }}};
};

}  // namespace
}  // namespace otium::simulation

int main(int count, char** values) {
  using namespace otium;
  const std::span arguments(values, static_cast<std::size_t>(count));
  if (count != 6) {
    fmt::print(stderr, "usage: provider_batch_bench ITEMS SEED SHORTEST LONGEST evenly|at-the-end\n");
    return 2;
  }
  log::set_level(log::Level::warn);
  simulation::Trial trial({.items = parse_integer(arguments[1]).value(),
                           .seed = static_cast<std::uint64_t>(parse_integer(arguments[2]).value()),
                           .shortest = parse_duration(arguments[3]).value(),
                           .longest = parse_duration(arguments[4]).value(),
                           .finishes_lines_evenly = std::string_view(arguments[5]) == "evenly"});
  fmt::print("{}\n", trial.run().dump());
}
