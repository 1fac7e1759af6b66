#include "job.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "compiler/compiler.h"
#include "engine/engine.h"
#include "store/commit/staging.h"
#include "store/tables/accounts.h"
#include "store/tables/counts.h"
#include "store/tables/workflows.h"

namespace otium::bench {
namespace {

constexpr Instant start_of_job{std::chrono::years{56} + 17s};
constexpr Duration commit_spacing = 1s;  // only the last commit counts towards the time

Result<config::Config> configure(const Job& job, const ProviderRules& rules) {
  const std::string limits = fmt::format("limits: {{requests_per_minute: {}, tokens_per_minute: {}}}",
                                         rules.requests_per_minute, rules.tokens_per_minute);
  return config::parse(fmt::format("pools: {{p: {{url: 'https://provider.invalid', kind: {}}}}}\n"
                                   "products: {{writer: {{{}}}}}",
                                   job.kind, job.declares_limits ? limits : ""),
                       "bench.yaml");
}

class JobDriver final : public engine::Network {
 public:
  JobDriver(const config::Config& config, store::Database& database, Provider& provider)
      : config_(config), database_(database), provider_(provider) {}

  Result<> submit(const Job& job) {
    const std::string document = fmt::format(
        "name: job\nnodes:\n  ask:\n    target: {{product: writer}}\n"
        "    body: {{max_tokens: {}, messages: [{{role: user, content: '${{input.text}}'}}]}}",
        job.max_tokens);
    const auto plan = compiler::compile(document, &config_.catalog).plan;
    ensure(plan != nullptr, "the workflow compiles");
    store::RunSet draft = TRY(database_.write([&](store::Sql& sql) {
      const Id account = store::insert_account(sql, "bench", vault_.make_wrapped_key(), now_);
      const Key key = vault_.account_key(sql, account);
      return store::RunSet{
          .account = account,
          .workflow_version = store::Workflows(sql, account, key).insert({.digest = plan->digest}, document),
          .completion_window = "24h",
          .total = job.items,
          .created_at = now_,
          .expires_at = now_ + 24h};
    }));
    const auto staging =
        TRY(store::Staging::begin(database_, vault_, std::move(draft), {}, [this] { return now_; }));
    std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): every run is the same
    for (std::int64_t item = 0; item < job.items; ++item) {
      const std::string text(job.mean_prompt_bytes / 2 + random() % job.mean_prompt_bytes, 'x');
      TRY(staging->add({.custom_id = std::to_string(item), .input = Json::object({{"text", text}}).dump()}));
    }
    TRY(staging->accept([](store::Sql&) { return Result<>(); }));
    set_ = staging->set().row;
    return {};
  }

  Result<JobResult> run() {
    engine::Statistics statistics;
    engine::Engine engine(
        {.config = config_, .ids = vault_.ids(), .network = *this, .statistics = statistics});
    for (Instant commit_at = now_; !set_.ended_at;) {
      while (!replies_.empty() && replies_.begin()->first <= now_) {
        auto [ticket, reply] = std::move(replies_.extract(replies_.begin()).mapped());
        engine.receive(ticket, std::move(reply), now_);
      }
      engine.work(now_);
      if (now_ >= commit_at && engine.has_commit(now_)) {
        TRY(commit(engine));
        commit_at = now_ + commit_spacing;
        continue;
      }
      now_ = std::min({engine.next_timer(now_), replies_.empty() ? never : replies_.begin()->first,
                       engine.has_commit(now_) ? commit_at : never});
      ensure(now_ != never, "a live job has something to wait for");
    }
    const auto counts =
        TRY(database_.read([&](store::Sql& sql) { return store::read_run_counts(sql, set_.id); }));
    return JobResult{now_ - start_of_job, set_.total - counts.with(core::RunStatus::succeeded)};
  }

 private:
  void start(engine::Outgoing outgoing) override {
    Provider::Response response = provider_.respond(outgoing.call, now_);
    replies_.emplace(now_ + response.after, std::pair(outgoing.ticket, std::move(response.reply)));
  }
  void abandon(engine::Ticket) override {}

  Result<> commit(engine::Engine& engine) {
    engine.request_overview();
    engine.end_commit(TRY(store::apply(database_, vault_, engine.begin_commit(now_))), now_);
    set_ = TRY(database_.read([&](store::Sql& sql) { return store::find_run_set(sql, set_.id).value(); }));
    return {};
  }

  const config::Config& config_;
  store::Database& database_;
  Provider& provider_;
  store::Vault vault_{Key::generate()};
  store::RunSet set_;
  Instant now_ = start_of_job;
  std::multimap<Instant, std::pair<engine::Ticket, http::Reply>> replies_;
};

}  // namespace

Result<JobResult> run_job(const Job& job, const ProviderRules& rules, Provider& provider) {
  const config::Config config = TRY(configure(job, rules));
  const auto database = TRY(store::open_sqlite(":memory:"));
  JobDriver driver(config, *database, provider);
  TRY(driver.submit(job));
  return driver.run();
}

}  // namespace otium::bench
