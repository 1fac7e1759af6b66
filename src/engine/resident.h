#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/run.h"
#include "engine/failure_record.h"
#include "store/commit/commit.h"

// The runs that an engine has in memory. A slice is there whole or not at all.
namespace otium::engine {

struct ResidentSlice {
  std::vector<Id> runs;  // that were loaded
  std::int64_t live_runs = 0;
  std::int64_t active_runs = 0;  // with a task that is ready or running
  std::int64_t calls = 0;        // in flight
  bool changed = false;          // since the last commit
};

// What has been seen of one step of a set.
struct StepHistory {
  std::int64_t answers = 0;  // that were bought
  std::int64_t max_output_tokens = 0;
  // A reduced output limit has truncated an answer, and no answer since has shown how long such answers are.
  bool has_unresolved_truncation = false;
  Money max_overrun_cost;  // Of a call that exceeded its budget.
  bool has_rejected_output_limit = false;
  bool has_unanswered_charge = false;
  std::size_t usual_tasks = 0;            // of its list
  std::size_t usual_answer_bytes = 4096;  // of one element of it; a guess until some have come
  std::int64_t ended_before_loading = 0;  // runs, when the set came into memory

  bool is_output_length_known() const { return answers > 0 && !has_unresolved_truncation; }
};

struct ResidentSet {
  store::SharedSet open;
  std::map<Id, ResidentSlice> slices;
  std::int64_t live_runs = 0;
  std::int64_t active_runs = 0;
  std::int64_t retrying_runs = 0;  // the active ones whose tasks have all failed before
  std::size_t bytes = 0;           // of its live runs' inputs
  std::size_t weight = 0;          // of its runs, in the MemoryBudget
  std::deque<Id> waiting_for_memory;
  std::vector<StepHistory> steps;
  Money spent;
  Money unconfirmed_cost;  // The budgets of calls that were abandoned, or in flight at a crash.
  Money at_providers;      // the stakes of its submitted calls; right only if it has a cost limit
  std::optional<Reason> cancelled;

  bool awaits_more_runs = false;  // for one commit, as its first slice is too small to group by prefix

  const store::RunSet& row() const { return open->row; }
  const core::Terms& terms() const { return open->terms; }

  // For each step, the runs in which it had not ended when the set was loaded.
  std::vector<std::int64_t> count_open_runs() const {
    std::vector<std::int64_t> open_runs;
    for (int step = 0; step < terms().step_count(); ++step) {
      const std::int64_t run_count = terms().step(step).set_scope ? 1 : row().total;
      open_runs.push_back(run_count - steps[static_cast<std::size_t>(step)].ended_before_loading);
    }
    return open_runs;
  }
};

struct Resident {
  std::shared_ptr<ResidentSet> set;
  Id slice_id = 0;
  core::Run run;
  std::size_t bytes = 0;         // of its input
  std::size_t answer_bytes = 0;  // of its steps that have ended
  std::size_t weight = 0;        // in the MemoryBudget

  core::RunState stored;         // as the store has it, once the commit under way is done
  core::Journal unsaved;         // for the next commit
  std::int64_t last_commit = 0;  // the serial of the commit that has, or will have, its last entry
  bool changed = false;          // since the last commit
  bool active = false;           // as its slice counts it
  bool retrying = false;         // as its set counts it
  bool gone = false;             // it has ended, or its slice was given back
  Instant timer = never;
  std::map<core::TaskId, FailureRecord> failed_tasks;  // that are to be tried again

  ResidentSlice& slice() const { return set->slices.at(slice_id); }
};

inline constexpr std::size_t most_texts_in_call = 64;

// A task that needs a call.
struct ReadyTask {
  std::shared_ptr<Resident> resident;
  core::TaskId id;
  int times_readied = 0;                          // as the task had it then
  std::size_t most_in_call = most_texts_in_call;  // of an `embed` step; it falls when such a call fails

  const plan::Step& step() const { return resident->set->terms().step(id.step); }
  bool is_wanted() const {
    return !resident->gone && !resident->run.state.cancelling && !resident->run.awaits_last_answers;
  }
  core::Task& get_state() const { return resident->run.task(id); }
  bool has_budget() const { return get_state().budget.max_cost > Money{}; }
  StepHistory& history() const { return resident->set->steps[static_cast<std::size_t>(id.step)]; }

  // Whether its call is in flight or still to be made. Once false, it stays so.
  bool is_outstanding() const {
    const core::Run& run = resident->run;
    if (resident->gone || id.element >= std::ssize(run.progress_of(id.step).elements)) return false;
    const core::Task& task = run.task(id);
    return task.times_readied == times_readied &&
           (task.status == StepStatus::running || (task.status == StepStatus::ready && is_wanted()));
  }
};

}  // namespace otium::engine
