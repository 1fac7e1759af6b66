#include "service/views/progress.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "store/provider/calls.h"
#include "store/tables/funds.h"
#include "store/tables/pools.h"
#include "store/tables/run_queries.h"

namespace otium::service {
namespace {

void add_purchases(store::Purchases& total, const store::Purchases& more) {
  total.attempts += more.attempts;
  total.usage.input_tokens += more.usage.input_tokens;
  total.usage.cached_tokens += more.usage.cached_tokens;
  total.usage.output_tokens += more.usage.output_tokens;
  total.usage.reasoning_tokens += more.usage.reasoning_tokens;
  total.cost += more.cost;
}

// The runs of a set reserve much the same, so the first few stand for all, however many are held.
Money needs_of_held_runs(store::Sql& sql, Id run_set, std::int64_t runs) {
  constexpr std::int64_t runs_examined = 64;
  const std::vector<Money> needs = store::read_needs_of_held_runs(sql, run_set, runs_examined);
  if (needs.empty()) return {};
  const Money sum = std::accumulate(needs.begin(), needs.end(), Money{});
  return sum + Money{sum.nanos / std::ssize(needs)} * std::max<std::int64_t>(runs - std::ssize(needs), 0);
}

Hold hold_for_funds(const store::Funds& funds, std::int64_t runs, Money needs) {
  Hold hold{.reason = std::string(funds.hold_reason()), .runs = runs};
  if (hold.reason == "balance") {
    hold.detail = fmt::format("The balance is ${}, of which ${} is reserved.",
                              funds.balance.value_or(Money{}).dollars(), funds.reserved.dollars());
  } else {
    hold.detail = fmt::format("Of this month's limit of ${}, ${} is spent and ${} is reserved.",
                              funds.monthly_limit.value_or(Money{}).dollars(),
                              funds.spent_this_month.dollars(), funds.reserved.dollars());
  }
  hold.needed = std::max(needs - funds.available().value_or(needs), Money{});
  if (hold.needed > Money{})
    hold.detail += fmt::format(" About ${} more would start all the held runs.", hold.needed->dollars());
  return hold;
}

constexpr std::string_view no_answer = "no_answer";

std::optional<Hold> hold_for_backlog(const store::Backlog& backlog, const std::vector<store::Gate>& gates) {
  if (backlog.unanswered_for > Duration::zero() && backlog.outage.empty()) {
    return Hold{.step = backlog.step,
                .reason = std::string(no_answer),
                .detail = fmt::format("calls are in flight, and no answer has come for {}",
                                      format_duration(backlog.unanswered_for))};
  }
  if (backlog.queued == 0) return std::nullopt;
  const auto gate = std::ranges::find(gates, backlog.pool, &store::Gate::pool);
  if (gate != gates.end() && !gate->serving && !gate->spilling && !gate->hold.empty()) {
    return Hold{.step = backlog.step,
                .reason = gate->hold,
                .latest_start = gate->latest_start,
                .detail = gate->detail};
  }
  if (backlog.outage.empty()) return std::nullopt;
  return Hold{.step = backlog.step, .reason = "backend_unavailable", .detail = backlog.outage};
}

std::string describe_batch(const store::ProviderBatch& batch) {
  const std::string trouble = batch.trouble.empty() ? "" : fmt::format(" ({})", batch.trouble);
  if (batch.remote_id.empty()) return fmt::format("{} calls to be submitted{}", batch.lines, trouble);
  return fmt::format("{}: {} of {} finished{}", batch.remote_id, batch.finished, batch.lines, trouble);
}

// A batch may have calls of several steps, so each step's hold names all of the set's batches.
Hold hold_for_batches(std::vector<store::ProviderBatch> batches) {
  constexpr std::size_t most_described = 8;
  std::erase_if(batches, [](const auto& batch) { return batch.state == store::ProviderBatch::State::due; });
  std::ranges::stable_sort(
      batches, {}, [](const auto& batch) { return std::pair(!batch.blocked_at, batch.remote_id.empty()); });
  Hold hold{.reason = "provider_batch"};
  std::vector<std::string> parts;
  for (const store::ProviderBatch& batch : batches) {
    hold.latest_start = std::min(hold.latest_start.value_or(never), batch.direct.latest_start);
    if (batch.blocked_at > hold.blocked_at) {
      hold.blocked_at = batch.blocked_at;
      hold.blocking_error = batch.trouble;
    }
    if (parts.size() < most_described) parts.push_back(describe_batch(batch));
  }
  if (parts.size() < batches.size())
    parts.push_back(fmt::format("{} more batches", batches.size() - parts.size()));
  hold.detail = fmt::format("{}", fmt::join(parts, "; "));
  return hold;
}

void add_submitted_calls(store::Sql& sql, const store::OpenSet& set, SetProgress& progress) {
  const std::vector<store::SubmittedCount> counts = store::read_submitted_counts(sql, set.row.id);
  if (counts.empty()) return;
  Hold hold = hold_for_batches(store::read_batches_of_set(sql, set.row.id));
  for (const store::SubmittedCount& count : counts) {
    if (count.step >= set.terms.step_count()) continue;
    progress.steps.at(count.step).ready += count.calls;
    hold.step = count.step;
    if (!std::ranges::contains(progress.holds, hold.step, &Hold::step)) progress.holds.push_back(hold);
  }
}

// One that no run has had to wait for has no findings.
void add_shortcuts(store::Sql& sql, const store::OpenSet& set, std::span<const store::StepCount> counts,
                   SetProgress& progress) {
  std::map<int, store::ShortcutFindings> findings;
  for (store::Shortcut& shortcut : store::read_shortcuts(sql, set.row.id))
    findings[shortcut.step] = std::move(shortcut.findings);
  for (int step = 0; step < set.terms.step_count(); ++step) {
    if (set.terms.step(step).shortcut)
      progress.steps[step].shortcut = view_shortcut(*set.terms.plan, step, findings[step], counts);
  }
}

// Engines count tasks, not runs, and only those that they have loaded. This turns their figures into counts
// of runs that add up to the number in which the step has not parked or ended. A step with nothing upstream
// is ready in every run that is not held, loaded or not, unless it waits for its shortcut.
void convert_tasks_to_runs(StepProgress& progress, const plan::Step& step, std::int64_t total,
                           std::int64_t held) {
  std::int64_t open = step.set_scope ? 1 : total;
  for (const store::StepCount& count : progress.settled) open -= count.runs;
  progress.running = std::min(progress.running, open);
  if (step.upstream.empty() && !step.set_scope && !step.shortcut)
    progress.ready = std::max(progress.ready, open - progress.running - held);
  progress.ready = std::min(progress.ready, open - progress.running);
  progress.pending = open - progress.running - progress.ready;
}

}  // namespace

store::Purchases total_bought(const std::vector<store::StepCount>& counts) {
  store::Purchases total;
  for (const store::StepCount& count : counts) add_purchases(total, count.bought);
  return total;
}

store::Purchases StepProgress::bought() const { return total_bought(settled); }

std::int64_t StepProgress::inherited() const {
  std::int64_t runs = 0;
  for (const store::StepCount& count : settled) runs += count.inherited;
  return runs;
}

store::Purchases SetProgress::bought() const {
  store::Purchases total;
  for (const StepProgress& step : steps) add_purchases(total, step.bought());
  return total;
}

store::Savings StepProgress::savings() const {
  store::Savings total;
  for (const store::StepCount& count : settled) total += count.savings;
  return total;
}

store::Savings SetProgress::savings() const {
  store::Savings total;
  for (const StepProgress& step : steps) total += step.savings();
  return total;
}

SetProgress read_progress(const Context& context, store::Sql& sql, const store::OpenSet& set) {
  SetProgress progress{.runs = store::read_run_counts(sql, set.row.id)};
  progress.steps.resize(set.terms.plan->steps.size());
  const std::vector<store::StepCount> counts = store::read_step_counts(sql, set.row.id);
  for (const store::StepCount& count : counts) {
    // A plan that cannot be loaded has no steps, but what they cost still counts.
    if (count.step >= std::ssize(progress.steps)) progress.steps.resize(count.step + 1);
    progress.steps[count.step].settled.push_back(count);
  }
  if (set.terms.plan->has_shortcuts()) add_shortcuts(sql, set, counts, progress);
  if (set.row.ended_at) return progress;

  const std::vector<store::Gate> gates = store::read_gates(sql);
  for (const store::Backlog& backlog : store::read_backlog(sql, set.row.id)) {
    if (backlog.step >= set.terms.step_count()) continue;
    progress.steps.at(backlog.step).ready += backlog.queued;
    progress.steps.at(backlog.step).running += backlog.in_flight;
    std::ranges::copy(backlog.runs_in_flight,
                      std::back_inserter(progress.steps.at(backlog.step).runs_in_flight));
    const std::optional<Hold> hold = hold_for_backlog(backlog, gates);
    if (hold && !std::ranges::contains(progress.holds, hold->step, &Hold::step))
      progress.holds.push_back(*hold);
  }

  add_submitted_calls(sql, set, progress);

  std::int64_t held = progress.runs.with(core::RunStatus::held);
  for (int step = 0; step < set.terms.step_count(); ++step) {
    convert_tasks_to_runs(progress.steps[step], set.terms.step(step), set.row.total, held);
  }
  for (Hold& hold : progress.holds) {
    const StepProgress& step = progress.steps[hold.step.value_or(0)];
    hold.runs = step.ready + (hold.reason == no_answer ? step.running : 0);
  }
  if (store::find_run_status(sql, set.row.set_run()) == store::while_held) ++held;
  if (held > 0) {
    progress.holds.push_back(hold_for_funds(store::read_funds(sql, set.row.account, context.now()), held,
                                            needs_of_held_runs(sql, set.row.id, held)));
  }
  return progress;
}

}  // namespace otium::service
