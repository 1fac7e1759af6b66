#include "replica.h"

#include <algorithm>
#include <ranges>

#include "ailments.h"
#include "replies.h"
#include "violation.h"

namespace otium::simulation {
namespace {

constexpr Duration overview_spacing = 3s;
constexpr Duration keeper_spacing = 1s;

// Loses a write, or only the word that it was made.
class FallibleDatabase final : public store::Database {
 public:
  explicit FallibleDatabase(const Surroundings& world) : world_(world) {}

  Kind kind() const override { return world_.has_replicas ? Kind::postgres : Kind::sqlite; }
  Result<> scrub(std::string_view table) override { return world_.database.scrub(table); }

 private:
  Result<> maybe_fail(std::int64_t odds) const {
    if (world_.stormy && world_.dice.one_in(odds))
      return fail(Fault::unavailable, "injected", "the disk failed");
    return {};
  }

  Result<> transact(Access access, const std::function<void(store::Sql&)>& work) override {
    if (access == Access::read) return maybe_fail(30).and_then([&] { return world_.database.read(work); });
    TRY(world_.database.write([&](store::Sql& sql) {
      work(sql);
      return maybe_fail(25);
    }));
    return maybe_fail(60);
  }

  const Surroundings& world_;
};

}  // namespace

void Replica::start_engine(Id predecessor) {
  write_.reset();
  uncommitted_bills_.clear();
  write_has_failed_ = false;
  engine_.emplace(engine::Engine::Setup{world_.config, world_.vault.ids(), *this, statistics_,
                                        !world_.has_replicas, predecessor, world_.window});
}

Replica::Replica(Surroundings& world, ProviderLink* provider)
    : world_(world), provider_(provider), database_(std::make_unique<FallibleDatabase>(world)) {
  start_process();
}

void Replica::start_process() {
  start_engine(0);
  if (world_.has_shortcuts) {
    shortcut_keeper_.emplace(engine::ShortcutKeeper::Setup{
        world_.config, *database_, world_.vault, [this] { return world_.now; }, [this] { wake(); }});
  }
  if (!provider_) return;
  keeper_.emplace(engine::BatchKeeper::Setup{world_.config, *database_, world_.vault, *provider_,
                                             [this] { return world_.now; }, [this] { wake(); }});
}

void Replica::crash() {
  start_process();
  freeze(world_.dice.between(0s, 2s));
}

void Replica::shift(Duration by) {
  for (Exchange& exchange : std::views::values(exchanges_)) exchange.due += by;
  if (write_) write_->due += by;
  overview_at_ += by;
  keeper_at_ += by;
  shortcut_keeper_at_ += by;
  frozen_until_ += by;
}

std::int64_t Replica::calls_under_lease() const {
  if (!world_.invariants.is_enrolled(engine_->id())) return 0;
  return std::ranges::count(std::views::values(exchanges_), true, &Exchange::is_to_working_pool);
}

Instant Replica::act() {
  if (is_stalled_) return never;
  if (world_.now < frozen_until_) return frozen_until_;
  const Instant keeper_at = keeper_ ? keep_batches() : never;
  if (world_.now < frozen_until_) return frozen_until_;
  const Instant shortcuts_at = shortcut_keeper_ ? keep_shortcuts() : never;
  return std::min({keeper_at, shortcuts_at, run_engine()});
}

Instant Replica::keep_shortcuts() {
  if (world_.now >= shortcut_keeper_at_)
    shortcut_keeper_at_ = std::min(shortcut_keeper_->work(engine_->id()), world_.now + keeper_spacing);
  return shortcut_keeper_at_;
}

// The world may go on during one of the keeper's calls, and this whole process stands still meanwhile.
Instant Replica::keep_batches() {
  if (world_.now < keeper_at_) return keeper_at_;
  is_stalled_ = true;
  try {
    keeper_at_ = keeper_->work(engine_->id());
  } catch (const Crash&) {
    crash();
  }
  is_stalled_ = false;
  return keeper_at_ = std::min(keeper_at_, world_.now + keeper_spacing);
}

Instant Replica::run_engine() {
  const Instant now = world_.now;
  deliver_replies();
  if (write_ && write_->due <= now) advance_write();
  if (overview_at_ <= now) {
    engine_->request_overview();
    overview_at_ = now + overview_spacing;
  }
  engine_->pause(write_has_failed_);
  engine_->work(now);
  if (engine_->has_commit(now)) {
    write_ = {.commit = engine_->begin_commit(now),
              .due = now + world_.dice.between(1ms, 200ms),
              .bills = std::exchange(uncommitted_bills_, {})};
  }

  Instant next = std::min({overview_at_, engine_->next_timer(now), write_ ? write_->due : never});
  for (const Exchange& exchange : std::views::values(exchanges_)) next = std::min(next, exchange.due);
  return next;
}

void Replica::deliver_replies() {
  const auto is_due = [&](const auto& exchange) { return exchange.second.due <= world_.now; };
  for (auto due = std::ranges::find_if(exchanges_, is_due); due != exchanges_.end();
       due = std::ranges::find_if(exchanges_, is_due)) {
    const auto node = exchanges_.extract(due);
    if (const auto& task = node.mapped().task; task && task->is_outstanding() && task->has_budget())
      uncommitted_bills_[task->resident->set->row().account] += node.mapped().bill;
    engine_->receive(node.key(), std::move(node.mapped().reply), world_.now);
  }
}

void Replica::advance_write() {
  if (write_->receipt) {
    engine_->end_commit(*std::move(write_->receipt), world_.now);
    return write_.reset();
  }
  Result<store::Receipt> outcome = store::apply(*database_, world_.vault, write_->commit);
  if (outcome) world_.invariants.add_account_bills(write_->bills);
  world_.invariants.check_after_commit();
  write_has_failed_ = !outcome;
  write_->due = world_.now + world_.dice.between(0ms, 100ms);
  if (outcome) {
    write_->receipt = *std::move(outcome);
  } else if (outcome.error().code == store::engine_fenced) {
    start_engine(engine_->id());
  } else if (outcome.error().code != "injected") {
    must(std::move(outcome));
  }
}

void Replica::start(engine::Outgoing outgoing) {
  if (outgoing.task) world_.invariants.check_call(engine_->id(), *outgoing.task);
  const Duration slowest = world_.stormy && world_.dice.one_in(15) ? 6s : 500ms;
  Exchange& exchange = exchanges_[outgoing.ticket] = {
      .due = world_.now + world_.dice.between(1ms, slowest),
      .reply = reply_to(outgoing),
      .is_to_working_pool = !outgoing.call.guarded && !outgoing.call.url.starts_with(dead_pool_url)};
  if (!outgoing.task) return;

  // The backend finishes and bills a call whose response is lost.
  using enum http::Reply::Trouble;
  const http::Reply& reply = exchange.reply;
  const bool is_lost = reply.trouble == timed_out || reply.trouble == broken || reply.body == "<html>";
  exchange.task = *outgoing.task;
  exchange.bill = compute_bill(is_lost ? answer_to(outgoing.call, world_) : reply);
  world_.invariants.add_set_bill(outgoing.task->resident->set->row().id, exchange.bill);
}

http::Reply Replica::reply_to(const engine::Outgoing& outgoing) const {
  Dice& dice = world_.dice;
  const bool is_dead = world_.sick && outgoing.call.url.starts_with(dead_pool_url);
  if (is_dead || (world_.stormy && world_.now < world_.backend_down_until)) {
    return {.trouble = http::Reply::Trouble::unreachable, .cause = "connection refused"};
  }
  if (world_.stormy && dice.one_in(8)) return misbehave();
  if (world_.trouble && !outgoing.call.guarded) {
    if (auto refusal = world_.trouble->refusal(!outgoing.task, world_.now)) return *std::move(refusal);
  }
  return answer_to(outgoing.call, world_);
}

http::Reply Replica::misbehave() const {
  return world_.dice.pick<http::Reply>({
      {.status = 429, .retry_after = 2s},
      {.status = 503},
      {.status = 500},
      {.status = 401},
      {.status = 400, .body = R"({"error":{"message":"This model's maximum context length is 8 tokens."}})"},
      {.status = 200, .body = "<html>"},
      {.trouble = http::Reply::Trouble::broken, .cause = "connection reset"},
      {.trouble = http::Reply::Trouble::timed_out, .cause = "timed out"},
  });
}

}  // namespace otium::simulation
