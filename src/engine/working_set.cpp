#include "engine/working_set.h"

#include <algorithm>
#include <ranges>

#include "core/output.h"
#include "core/pricing.h"

namespace otium::engine {
namespace {

// What a run takes from its account's available money.
Money exposure(const core::RunState& state) { return state.reserved + state.cost; }

// The store has only sums, so a step's mean output length stands in for its maximum.
std::shared_ptr<ResidentSet> make_resident_set(const store::LoadedSlice& slice) {
  auto set = std::make_shared<ResidentSet>(ResidentSet{.open = slice.set,
                                                       .unconfirmed_cost = slice.set->row.unconfirmed_cost,
                                                       .at_providers = slice.at_providers});
  for (const plan::Step& step : set->terms().plan->steps)
    set->steps.push_back({.usual_tasks = static_cast<std::size_t>(step.max_tasks)});
  for (const store::StepCount& count : slice.counts) {
    const store::Purchases& bought = count.bought;
    StepHistory& step = set->steps.at(static_cast<std::size_t>(count.step));
    if (has_ended(count.status)) step.ended_before_loading += count.runs;
    set->spent += bought.cost;
    if (bought.usage.output_tokens == 0 || count.reason == Reason::canary) continue;
    step.answers += bought.attempts;
    step.max_output_tokens = std::max(step.max_output_tokens, bought.usage.output_tokens / bought.attempts);
  }
  return set;
}

// To be called before the answer is applied.
void note_purchase(const Resident& resident, core::TaskId task, const core::Answer& answer) {
  ResidentSet& set = *resident.set;
  const Money cost = core::actual_cost(set.terms(), resident.run, task, answer.usage, answer.tariff);
  const core::CallBudget& budget = resident.run.task(task).budget;
  StepHistory& step = set.steps[static_cast<std::size_t>(task.step)];
  set.spent += cost;
  ++step.answers;
  if (budget.is_output_limit_reduced && answer.is_truncated()) {
    step.has_unresolved_truncation |= answer.usage.output_tokens >= step.max_output_tokens;
  } else if (answer.usage.output_tokens > step.max_output_tokens ||
             resident.run.task(task).history.truncated_output_tokens > 0) {
    step.has_unresolved_truncation = false;
  }
  step.max_output_tokens = std::max(step.max_output_tokens, answer.usage.output_tokens);
  if (budget.max_cost > Money{} && cost > budget.max_cost)
    step.max_overrun_cost = std::max(step.max_overrun_cost, cost);
}

void note_purchase(const Resident& resident, const core::Event& event) {
  if (const auto* answered = std::get_if<core::Answered>(&event))
    return note_purchase(resident, answered->task, answered->answer);
  if (const auto* billed = std::get_if<core::Billed>(&event)) resident.set->spent += billed->cost;
  const auto* collected = std::get_if<core::Collected>(&event);
  const auto* answer = collected ? std::get_if<core::Answer>(&collected->outcome) : nullptr;
  if (answer && resident.run.is_submitted(collected->task)) note_purchase(resident, collected->task, *answer);
}

}  // namespace

void WorkingSet::admit(store::LoadedSlice slice, Instant now) {
  std::shared_ptr<ResidentSet>& set = sets_[slice.set->row.id];
  if (!set) set = make_resident_set(slice);
  if (const store::RunSet& row = slice.set->row; row.cancelled_at) {
    cancel_set(row.id, row.hit_cost_limit ? Reason::cost_limit : Reason::cancelled, now);
  }
  set->slices[slice.id] = {.live_runs = std::ssize(slice.runs)};
  set->live_runs += std::ssize(slice.runs);
  has_idle_slice_ |= slice.runs.empty();
  for (store::LoadedRun& loaded : slice.runs) {
    const core::RunState state = loaded.run.state;
    const auto resident = std::make_shared<Resident>(Resident{.set = set,
                                                              .slice_id = slice.id,
                                                              .run = std::move(loaded.run),
                                                              .bytes = loaded.bytes,
                                                              .stored = state});
    residents_.emplace_hint(residents_.end(), resident->run.id, resident);
    resident->slice().runs.push_back(resident->run.id);
    set->bytes += loaded.bytes;
    if (!set->waiting_for_memory.empty() || !memory_.has_room_in(*set, sets_.size()))
      set_aside_for_memory(*resident);
    apply(resident, set->cancelled ? core::Event(core::Cancelled{*set->cancelled}) : core::Woken{}, now);
  }
}

void WorkingSet::set_aside_for_memory(Resident& resident) {
  resident.run.waits_for_memory = true;
  resident.set->waiting_for_memory.push_back(resident.run.id);
  sets_waiting_for_memory_.insert(resident.set->row().id);
}

void WorkingSet::wake_runs_that_have_room(Instant now) {
  std::erase_if(sets_waiting_for_memory_, [&](Id id) {
    const auto found = sets_.find(id);
    if (found == sets_.end()) return true;
    std::deque<Id>& waiting = found->second->waiting_for_memory;
    for (; !waiting.empty() && memory_.has_room_in(*found->second, sets_.size()); waiting.pop_front()) {
      const auto resident = residents_.find(waiting.front());
      if (resident == residents_.end()) continue;
      resident->second->run.waits_for_memory = false;
      apply(resident->second, core::Woken{}, now);
    }
    return waiting.empty();
  });
}

void WorkingSet::apply(const std::shared_ptr<Resident>& resident, core::Event event, Instant now) {
  if (resident->gone) return;
  core::Run& run = resident->run;
  const core::RunState before = run.state;
  const bool is_grant = std::holds_alternative<core::Funded>(event);
  note_purchase(*resident, event);
  core::Effects effects = core::advance(resident->set->terms(), run, std::move(event), now);
  note_growth(*resident, effects.entries);
  resident->set->unconfirmed_cost += effects.abandoned_cost;

  if (!is_grant) money_[resident->set->row().account].unsaved += exposure(run.state) - exposure(before);
  if (!effects.entries.empty() || run.state != resident->stored) {
    note_change(resident, std::move(effects.entries));
  }
  std::vector<ReadyTask>& destination = resident->last_commit > begun_commits_     ? tasks_after_next_commit_
                                        : resident->last_commit > durable_commits_ ? tasks_after_this_commit_
                                                                                   : tasks_;
  for (const core::TaskId id : effects.ready) {
    const ReadyTask& task = destination.emplace_back(resident, id, run.task(id).times_readied);
    task.history().has_rejected_output_limit |= task.get_state().history.rejected_output_limit > 0;
  }
  has_stale_tasks_ |= run.active_tasks > 0 && (run.state.cancelling || has_ended(run.state.status));
  has_stale_tasks_ |= run.awaits_last_answers && resident->active;
  keep_books(*resident);
}

void WorkingSet::apply(Id run, core::Event event, Instant now) {
  const auto found = residents_.find(run);
  if (found != residents_.end()) apply(std::shared_ptr(found->second), std::move(event), now);
}

std::shared_ptr<Resident> WorkingSet::find(Id run) const {
  const auto found = residents_.find(run);
  return found == residents_.end() ? nullptr : found->second;
}

// The store has already changed the row. A run that ended meanwhile gives the money back with its last
// change.
void WorkingSet::grant(const store::Grant& grant, Instant now) {
  const std::shared_ptr<Resident> resident = residents_.at(grant.run);
  core::RunState& stored = resident->stored;
  stored.status = core::RunStatus::running;
  stored.started = true;
  stored.reserved += grant.amount;
  stored.needs = {};
  apply(resident, core::Funded{grant.amount}, now);
}

void WorkingSet::cancel_set(Id id, Reason reason, Instant now) {
  const auto found = sets_.find(id);
  if (found == sets_.end() || found->second->cancelled) return;
  found->second->cancelled = reason;
  const store::RunSet& row = found->second->row();
  const auto end = residents_.upper_bound(row.set_run());
  for (auto at = residents_.lower_bound(row.first_run); at != end; ++at)
    apply(at->second, core::Cancelled{reason}, now);
}

void WorkingSet::fire_timers(Instant now) {
  while (next_timer() <= now) apply(timers_.begin()->second, core::Woken{}, now);
}

std::optional<Money> WorkingSet::get_available_money(Id account) const {
  const auto found = money_.find(account);
  if (found == money_.end()) return std::nullopt;
  const AccountMoney& money = found->second;
  return money.available.transform(
      [&](Money available) { return available - money.committing - money.unsaved; });
}

void WorkingSet::note_change(const std::shared_ptr<Resident>& resident, core::Journal entries) {
  if (!entries.empty()) resident->last_commit = begun_commits_ + 1;
  std::ranges::move(entries, std::back_inserter(resident->unsaved));
  if (!std::exchange(resident->changed, true)) changed_.push_back(resident);
  resident->slice().changed = true;
}

// Brings the counts and the timer into line with the run.
void WorkingSet::keep_books(Resident& resident) {
  const core::Run& run = resident.run;
  ResidentSlice& slice = resident.slice();
  resident.gone |= has_ended(run.state.status);
  memory_.weigh(resident);

  const bool needs_page = !resident.gone && run.needs_output_page();
  if (needs_page) {
    runs_needing_pages_.insert(run.id);
  } else if (run.is_set_run) {
    runs_needing_pages_.erase(run.id);
  }

  const bool active = !resident.gone && (run.active_tasks > 0 || run.waits_for_memory || needs_page);
  const int change = int{active} - int{std::exchange(resident.active, active)};
  slice.active_runs += change;
  resident.set->active_runs += change;
  has_idle_slice_ |= slice.active_runs == 0;
  const bool retrying =
      active && run.active_tasks > 0 && std::ssize(resident.failed_tasks) >= run.active_tasks;
  resident.set->retrying_runs += int{retrying} - int{std::exchange(resident.retrying, retrying)};

  const Instant timer = resident.gone ? never : run.next_deadline(resident.set->terms());
  if (timer == resident.timer) return;
  timers_.erase({std::exchange(resident.timer, timer), run.id});
  if (timer != never) timers_.emplace(timer, run.id);
}

void WorkingSet::evict(Resident& resident) {
  has_stale_tasks_ |= resident.active;
  resident.gone = true;
  keep_books(resident);
  --resident.slice().live_runs;
  --resident.set->live_runs;
  resident.set->bytes -= resident.bytes;
  residents_.erase(resident.run.id);
}

bool WorkingSet::has_changes() const {
  return !changed_.empty() || has_idle_slice_ || !runs_needing_pages_.empty();
}

std::vector<store::PageRequest> WorkingSet::page_requests() const {
  std::vector<store::PageRequest> requests;
  for (const Id id : runs_needing_pages_) {
    const Resident& resident = *residents_.at(id);
    for (int step = 0; step < resident.set->terms().step_count(); ++step) {
      if (const std::optional<Id> page = resident.run.wanted_page(step))
        requests.push_back({resident.set->open, step, *page});
    }
  }
  return requests;
}

store::RunChange WorkingSet::take_change(Resident& resident) {
  const core::Run& run = resident.run;
  store::RunChange change{.run = run.id,
                          .item = run.item,
                          .before = std::exchange(resident.stored, run.state),
                          .after = run.state,
                          .entries = std::exchange(resident.unsaved, {})};
  resident.changed = false;
  if (has_ended(run.state.status)) {
    change.line = core::output_line(resident.set->terms(), run, ids_);
    evict(resident);
  }
  return change;
}

// Gives the time at which the slice next needs an engine.
Instant WorkingSet::evict_slice(const ResidentSlice& slice) {
  Instant wake_at = never;
  for (const Id run : slice.runs) {
    const std::shared_ptr<Resident> resident = find(run);
    if (!resident) continue;
    wake_at = std::min(wake_at, resident->active ? store::at_once : resident->timer);
    evict(*resident);
  }
  return wake_at;
}

// A slice that has just gone idle stays for one more commit, which may well fund its held runs.
std::vector<store::Release> WorkingSet::release_slices(ResidentSet& set, std::int64_t quota) {
  std::vector<store::Release> releases;
  for (auto& [id, slice] : std::views::reverse(set.slices)) {
    const bool changed = std::exchange(slice.changed, false);
    const bool is_surplus = slice.calls == 0 && set.active_runs - slice.active_runs >= 2 * quota;
    if (slice.live_runs == 0) {
      releases.push_back({id});
    } else if (!changed && (slice.active_runs == 0 || is_surplus)) {
      releases.push_back({id, evict_slice(slice)});
    }
  }
  for (const store::Release& release : releases) set.slices.erase(release.slice);
  return releases;
}

std::vector<store::SetChanges> WorkingSet::begin_commit(const Quota& quota) {
  ++begun_commits_;
  tasks_after_this_commit_ = std::exchange(tasks_after_next_commit_, {});
  for (auto& [account, money] : money_) money.committing = std::exchange(money.unsaved, {});

  // In the order of their keys, which the store writes fastest.
  std::ranges::sort(changed_, {}, [](const auto& resident) { return resident->run.id; });
  std::map<Id, std::vector<store::RunChange>> runs;
  for (const auto& resident : std::exchange(changed_, {})) {
    runs[resident->set->row().id].push_back(take_change(*resident));
  }

  std::vector<store::SetChanges> all_changes;
  for (const auto& [id, set] : sets_) {
    store::SetChanges changes{set->open, std::move(runs[id]), release_slices(*set, quota(*set)),
                              set->cancelled == Reason::cost_limit};
    if (!changes.runs.empty() || !changes.releases.empty()) all_changes.push_back(std::move(changes));
  }
  std::erase_if(sets_, [](const auto& set) { return set.second->slices.empty(); });
  has_idle_slice_ = std::ranges::any_of(std::views::values(sets_), [](const auto& set) {
    return std::ranges::contains(std::views::values(set->slices), 0, &ResidentSlice::active_runs);
  });
  return all_changes;
}

void WorkingSet::end_commit(const std::map<Id, std::optional<Money>>& available) {
  durable_commits_ = begun_commits_;
  std::ranges::move(std::exchange(tasks_after_this_commit_, {}), std::back_inserter(tasks_));
  for (const auto& [account, money] : available) {
    money_[account].available = money;
    money_[account].committing = {};
  }
}

}  // namespace otium::engine
