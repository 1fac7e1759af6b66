#include "engine/spending/reuse_filter.h"

#include <algorithm>
#include <type_traits>

#include "engine/spending/answerers.h"

namespace otium::engine {
namespace {

// The final refusal that this commit stores for the task, if it stores one.
std::optional<core::Refusal> refusal_of(const ReadyTask& task, const store::Commit& commit) {
  const auto set = std::ranges::find(commit.changes, task.resident->set->open, &store::SetChanges::set);
  if (set == commit.changes.end()) return std::nullopt;
  const auto run = std::ranges::lower_bound(set->runs, task.resident->run.id, {}, &store::RunChange::run);
  if (run == set->runs.end() || run->run != task.resident->run.id) return std::nullopt;
  for (const auto& entry : run->entries) {
    if (entry->task != task.id || !entry->has_answer_or_refusal() || entry->label) continue;
    return core::Refusal{entry->reason, entry->detail, entry->attempt->http_status, entry->response};
  }
  return std::nullopt;
}

}  // namespace

ReuseFilter::ReuseFilter(WorkingSet& runs, const config::Config& config, bool alone, bool reuses)
    : runs_(runs),
      config_(config),
      answerers_(present_answerers(config, {})),
      alone_(alone),
      reuses_(reuses) {}

// Tasks have the same key when an answer that is bought now for any of them would serve the others.
ReuseFilter::GroupKey ReuseFilter::key_of(const ReadyTask& task) const {
  const ResidentSet& set = *task.resident->set;
  const core::Run& run = task.resident->run;
  const core::Task& state = run.task(task.id);
  const bool is_shared = core::shares_answers(set.terms(), task.id.step);
  const auto models = answerers_.of(set.terms(), run, task.id.step, state.attempts + 1);
  const bool is_tool = task.step().kind == plan::StepKind::tool;
  const struct {
    Digest request;
    std::int64_t copy;
    core::AnswererId answerer;
    Id job;
    Id item;
    std::uint64_t step;
  } parts{.request = state.request->digest,
          .copy = state.request->copy,
          .answerer = is_tool || models.empty() ? stable_hash(task.step().tool_endpoint) : models.front(),
          .job = set.row().reuses_account ? 0 : set.row().job(),
          .item = is_shared ? 0 : run.item,
          .step = is_shared ? 0 : task.step().request_digest};
  static_assert(std::has_unique_object_representations_v<decltype(parts)>);
  return set.open->key.blind({reinterpret_cast<const char*>(&parts), sizeof parts});
}

std::vector<ReadyTask> ReuseFilter::sift(std::vector<ReadyTask> tasks, Instant now) {
  for (ReadyTask& task : tasks) {
    if (!task.is_outstanding()) continue;
    const core::Terms& terms = task.resident->set->terms();
    if (!core::may_be_stored(terms, task.resident->run, task.id)) {
      to_call_.push_back(std::move(task));
    } else if (!reuses_) {
      if (!serve(task, {}, now)) to_call_.push_back(std::move(task));
    } else if (task.step().kind == plan::StepKind::external) {
      external_.push_back(std::move(task));
    } else {
      const auto [group, is_new] = groups_.try_emplace(key_of(task));
      group->second.push_back(std::move(task));
      if (is_new) due_.push_back(group->first);
    }
  }
  return std::exchange(to_call_, {});
}

// A refusal is not stored for reuse, but the tasks that waited for it share it. Otherwise they would each be
// refused in turn.
void ReuseFilter::collect_finished_callers(const store::Commit& commit, Instant now) {
  std::erase_if(callers_, [&](const auto& entry) {
    const auto& [key, caller] = entry;
    if (caller.is_outstanding()) return false;
    due_.push_back(key);
    const Group& waiting = groups_.at(key);
    const std::optional<core::Refusal> refusal = waiting.empty() ? std::nullopt : refusal_of(caller, commit);
    if (!refusal) return true;
    for (const ReadyTask& task : waiting) {
      if (!task.is_outstanding()) continue;
      task.resident->run.task(task.id).status = StepStatus::running;
      runs_.apply(task.resident, core::Refused{task.id, *refusal, now}, now);
    }
    return true;
  });
}

void ReuseFilter::ask(store::Commit& commit, Asked asked) {
  const ReadyTask& task = asked.tasks.front();
  const ResidentSet& set = *task.resident->set;
  const auto lookup = std::ranges::find(commit.lookups, set.open, &store::Lookup::set);
  const auto index = static_cast<std::size_t>(lookup - commit.lookups.begin());
  if (index == commit.lookups.size()) {
    commit.lookups.push_back({set.open});
    asked_.emplace_back();
  }
  commit.lookups[index].queries.push_back(store::query_for(set.terms(), task.resident->run, task.id));
  if (asked.group) commit.lookups[index].requests.push_back(*asked.group);
  asked_[index].push_back(std::move(asked));
}

// Neighbours of one set that have no past of their own would all send the same query, so they share one.
void ReuseFilter::ask_for_group(store::Commit& commit, GroupKey key) {
  Group waiting = std::exchange(groups_.at(key), {});
  std::erase_if(waiting, [](const ReadyTask& task) { return !task.is_outstanding(); });
  if (waiting.empty()) {
    groups_.erase(key);
    to_release_.push_back(key);
    return;
  }
  const auto shares_query = [](const Resident& one, const Resident& other) {
    return one.set == other.set && !one.run.has_past && !other.run.has_past;
  };
  for (auto first = waiting.begin(); first != waiting.end();) {
    const auto end = std::find_if(first + 1, waiting.end(), [&](const ReadyTask& task) {
      return !shares_query(*first->resident, *task.resident);
    });
    ask(commit, {key, {first, end}});
    first = end;
  }
  asked_groups_.push_back(key);
}

void ReuseFilter::begin_commit(store::Commit& commit, Instant now) {
  collect_finished_callers(commit, now);
  if (commit.report) std::ranges::copy(std::exchange(elsewhere_, {}), std::back_inserter(due_));
  for (ReadyTask& task : std::exchange(external_, {})) {
    if (task.is_outstanding()) ask(commit, {.tasks = {std::move(task)}});
  }
  for (const GroupKey key : std::exchange(due_, {})) ask_for_group(commit, key);
  if (!alone_) {
    commit.requests_to_release = to_release_;
    commit.requests_to_take = asked_groups_;
  }
  to_release_.clear();
}

// False when the task still needs a call.
bool ReuseFilter::serve(const ReadyTask& task, const core::StoredAnswers& stored, Instant now) {
  if (!task.is_outstanding()) return true;
  std::vector<core::Entry> answers =
      core::choose_answers(task.resident->set->terms(), task.resident->run, task.id, stored, answerers_);
  if (answers.empty() && task.step().kind != plan::StepKind::external) return false;
  runs_.apply(task.resident, core::Reused{task.id, std::move(answers)}, now);
  return true;
}

void ReuseFilter::end_commit(const store::Receipt& receipt, const Follow& follow, Instant now) {
  std::map<GroupKey, Group> unserved;
  for (std::size_t lookup = 0; lookup < asked_.size(); ++lookup) {
    const store::Findings& found = receipt.findings.at(lookup);
    answerers_ = present_answerers(config_, found.tools);
    for (std::size_t query = 0; query < asked_[lookup].size(); ++query) {
      auto& [group, tasks] = asked_[lookup][query];
      const auto submitted = group ? found.submitted.find(*group) : found.submitted.end();
      for (ReadyTask& task : tasks) {
        if (serve(task, found.answers.at(query), now)) continue;
        if (submitted != found.submitted.end() && follow(task, submitted->second)) continue;
        (group ? unserved[*group] : to_call_).push_back(std::move(task));
      }
    }
  }
  asked_.clear();
  for (const GroupKey key : std::exchange(asked_groups_, {})) {
    settle_group(key, std::move(unserved[key]), receipt.requests_elsewhere.contains(key));
  }
}

// Only a task that has just been looked up may call. One that joined the group meanwhile may have an answer.
void ReuseFilter::settle_group(GroupKey key, Group unserved, bool is_asked_elsewhere) {
  Group& waiting = groups_.at(key);
  const bool needs_call = !unserved.empty();
  waiting.insert(waiting.begin(), std::move_iterator(unserved.begin()), std::move_iterator(unserved.end()));
  if (waiting.empty()) {
    groups_.erase(key);
    to_release_.push_back(key);
  } else if (!needs_call) {
    due_.push_back(key);
  } else if (is_asked_elsewhere) {
    elsewhere_.push_back(key);
  } else {
    to_call_.push_back(callers_.emplace_back(key, std::move(waiting.front())).second);
    waiting.erase(waiting.begin());
  }
}

}  // namespace otium::engine
