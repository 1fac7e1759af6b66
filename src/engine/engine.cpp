#include "engine/engine.h"

#include <algorithm>
#include <set>

#include "base/log.h"

namespace otium::engine {
namespace {

store::BacklogBySet changes_between(const store::BacklogBySet& before, const store::BacklogBySet& after) {
  store::BacklogBySet changes;
  for (const auto& [set, steps] : before) {
    if (!after.contains(set)) changes.try_emplace(set);
  }
  for (const auto& [set, steps] : after) {
    if (const auto old = before.find(set); old == before.end() || old->second != steps) changes[set] = steps;
  }
  return changes;
}

}  // namespace

Engine::Engine(const Setup& setup)
    : config_(setup.config),
      statistics_(setup.statistics),
      predecessor_(setup.predecessor),
      runs_(setup.ids, setup.window.working_bytes),
      reuse_(runs_, setup.config, setup.alone, setup.shares_calls),
      cost_limiter_(runs_, setup.config),
      submitter_(runs_, reuse_, cost_limiter_, fallbacks_, setup.config),
      lanes_(setup.config, setup.alone),
      dispatcher_(lanes_, runs_, cost_limiter_, fallbacks_, setup.network, setup.ids, setup.statistics,
                  setup.shares_calls),
      admission_(runs_, lanes_, setup.window) {}

// A task is called only if no stored answer serves it, and if its set's cost limit allows.
void Engine::queue_ready_tasks(Instant now) {
  runs_.wake_runs_that_have_room(now);
  std::vector<ReadyTask> to_call = cost_limiter_.admit(reuse_.sift(runs_.take_tasks(), now), now);
  dispatcher_.collect(submitter_.divert(std::move(to_call)), now);
}

void Engine::work(Instant now) {
  runs_.fire_timers(now);
  queue_ready_tasks(now);
  if (submitter_.has_waiting()) dispatcher_.collect(submitter_.submit_waiting(now), now);
  if (!paused_ && !has_model_conflict_) dispatcher_.send(now);
  needs_overview_ |= lanes_.take_need_for_overview();
  statistics_.calls_in_flight = dispatcher_.calls_in_flight();
  statistics_.resident_runs = runs_.size();
}

Instant Engine::next_timer(Instant now) const {
  return std::min({runs_.next_timer(), dispatcher_.next_timer(now), admission_.next_timer(now)});
}

bool Engine::has_commit(Instant now) const {
  if (committing_) return false;
  return needs_overview_ || runs_.has_changes() || reuse_.has_lookups() || submitter_.has_changes() ||
         cost_limiter_.has_changes() || !orders_done_.empty() ||
         (!paused_ && !admission_.claims(now).empty());
}

store::Report Engine::report(Instant now) {
  store::Report report{.shares = lanes_.share_requests(), .tool_accounts = lanes_.tool_accounts()};
  std::vector<store::Backlog> backlog = dispatcher_.backlog(now);
  admission_.review(backlog, now);
  store::BacklogBySet by_set;
  for (store::Backlog& step : backlog) by_set[step.run_set].push_back(std::move(step));
  report.backlog = changes_between(reported_backlog_, by_set);
  reported_backlog_ = std::move(by_set);
  return report;
}

store::Commit Engine::begin_commit(Instant now) {
  ensure(!std::exchange(committing_, true), "one commit is under way at a time");
  store::Commit commit{.engine = id_,
                       .serial = ++serial_,
                       .predecessor = std::exchange(predecessor_, 0),
                       .now = now,
                       .lease = config_.timers.lease,
                       .retention = config_.retention,
                       .stops_on_model_change = config_.stops_on_model_change,
                       .orders_done = std::exchange(orders_done_, {})};
  if (!paused_) commit.claims = admission_.claims(now);
  const std::size_t sets_before = runs_.sets().size();
  submitter_.begin_commit(commit);
  commit.changes = runs_.begin_commit([&](const ResidentSet& set) { return admission_.quota(set); });
  commit.budgets = cost_limiter_.begin_commit(/*is_final=*/is_resigning_);
  queue_ready_tasks(now);
  lanes_.retire_idle();

  // More orders and calls may wait behind those that are done, and a set that has left must leave the
  // backlog.
  needs_overview_ |=
      !commit.orders_done.empty() || !commit.calls_collected.empty() || runs_.sets().size() < sets_before;
  if (std::exchange(needs_overview_, false)) commit.report = report(now);
  reuse_.begin_commit(commit, now);
  commit.page_requests = runs_.page_requests();
  return commit;
}

void Engine::obey(store::Overview overview, Instant now) {
  lanes_.obey(overview);
  dispatcher_.recall_from_closed_pools(now);
  for (const store::LiveSet& live : overview.live_sets) {
    if (live.cancelled)
      runs_.cancel_set(live.set, live.hit_cost_limit ? Reason::cost_limit : Reason::cancelled, now);
  }
  admission_.note(std::move(overview));
}

void Engine::admit(std::vector<store::LoadedSlice> slices, Instant now) {
  std::set<Id> newcomers;
  for (store::LoadedSlice& slice : slices) {
    if (!runs_.sets().contains(slice.set->row.id)) newcomers.insert(slice.set->row.id);
    runs_.admit(std::move(slice), now);
  }
  for (const auto& [id, set] : runs_.sets()) {
    set->awaits_more_runs = newcomers.contains(id) && admission_.has_more_to_group(*set, now);
  }
}

void Engine::record_model_changes(const store::Receipt& receipt) {
  has_model_conflict_ = receipt.has_model_conflict;
  for (const store::ModelChange& change : receipt.model_changes) {
    if (!logged_model_changes_.insert(change).second) continue;
    log::warn(
        "a model name resolves to another model, so stored answers of the previous model are requested again",
        {{"previous_model", change.previous_model}, {"current_model", change.current_model}});
  }
}

void Engine::end_commit(store::Receipt receipt, Instant now) {
  committing_ = false;
  id_ = receipt.engine;
  ++statistics_.commits;
  record_model_changes(receipt);
  runs_.end_commit(receipt.available);
  cost_limiter_.end_commit();
  for (const store::Grant& grant : receipt.grants) runs_.grant(grant, now);

  // Slices that time has yet to make due are found by an overview.
  for (const Id set : receipt.exhausted) admission_.note_exhausted(set);
  if (receipt.overview) obey(*std::move(receipt.overview), now);
  needs_overview_ |= receipt.has_more_to_fund ||
                     (!receipt.overview && (receipt.made_work_due || !receipt.exhausted.empty()));

  const auto follow = [&](const auto& task, const auto& request) {
    return submitter_.follow(task, request, now);
  };
  reuse_.end_commit(receipt, follow, now);
  for (auto& [request, page] : receipt.pages) {
    runs_.apply(request.set->row.set_run(), core::Supplied{request.step, std::move(page)}, now);
  }
  admit(std::move(receipt.slices), now);
  for (auto& [run, step, decision] : receipt.decisions)
    runs_.apply(run, core::Decided{step, std::move(decision)}, now);
  submitter_.collect(std::move(receipt.due_calls), now);
  for (store::Order& order : receipt.orders) {
    runs_.apply(
        order.run,
        order.step ? core::Event(core::Resumed{*order.step, std::move(order.output)}) : core::Cancelled{},
        now);
    orders_done_.push_back(order.id);
  }
}

store::Commit Engine::resign(Instant now) {
  pause(true);
  is_resigning_ = true;
  store::Commit commit = begin_commit(now);
  commit.resigns = true;
  return commit;
}

}  // namespace otium::engine
