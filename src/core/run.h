#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/call_budget.h"
#include "core/journal.h"
#include "core/shortcut.h"
#include "expr/scope.h"
#include "plan/evaluate.h"
#include "plan/plan.h"

namespace otium::core {

// These numbers are stored: add to the end, never reorder. A run set uses them too.
enum class RunStatus : std::uint8_t { running, held, parked, succeeded, partial, failed, cancelled, expired };
enum class Outcome : std::uint8_t {
  none,
  completed,
  node_failed,
  invalid_input,
  cancelled,
  budget_exhausted,
  deadline_exceeded,
  cost_limit,
  store_damaged,
};

std::string_view name_of(RunStatus status);
std::string_view name_of(Outcome outcome);
std::optional<RunStatus> parse_run_status(std::string_view name);
constexpr bool has_ended(RunStatus status) { return status >= RunStatus::succeeded; }
using otium::has_ended;
using otium::name_of;

inline constexpr std::string_view set_run_custom_id = "$set";

// How a run set stands to the answers that other run sets bought. See core/reuse.h.
struct ReuseRules {
  Id set = 0;         // its own id
  Id first_run = 0;   // its own; the runs of earlier sets have lower ids
  Id source_set = 0;  // what it continues or reruns, if anything
  // The run set that began its chain of continuations. Steps that are `forced`, or have `reuse: never`, take
  // no answer from before that.
  Id first_set = 0;
  std::vector<std::string> forced;  // the keys of steps
  bool spans_account = false;       // it takes answers from the whole account, and not only from its job
  bool retries_failures = false;    // a task whose every try was rejected in an earlier run set starts over
  bool requires_latest_model = false;  // For a quote: as if every earlier resolved model were superseded.
};

// What a run set pinned when it was accepted.
struct Terms {
  std::shared_ptr<const plan::Plan> plan;
  std::shared_ptr<const expr::Assets> assets;  // never null; empty once purged
  plan::PriceList prices;
  Instant submitted_at;
  Instant expires_at;
  ReuseRules reuse;
  ShortcutMode shortcut_mode = ShortcutMode::usual;

  const plan::Step& step(int index) const { return plan->steps[static_cast<std::size_t>(index)]; }
  int step_count() const { return static_cast<int>(plan->steps.size()); }
  bool is_ordinary() const { return step(0).kind == plan::StepKind::passthrough; }
  // Most rows of a shortcut are never asked, so its runs reserve money only when they make a call.
  bool reserves_on_demand() const { return shortcut_mode != ShortcutMode::off && plan->has_shortcuts(); }
};

// The part of a run that changes in place. All the rest is in its journal.
struct RunState {
  RunStatus status = RunStatus::running;
  Outcome outcome = Outcome::none;
  bool started = true;  // false until it is first given a reservation
  bool cancelling = false;
  Money reserved;
  Money needs;  // while held, what it is waiting for
  Money cost;
  Duration parked_for{};  // before `since`
  Instant since;          // when it parked or ended

  Duration parked_time(Instant now) const;
  friend bool operator==(const RunState&, const RunState&) = default;
};

// Whether a task waits for a provider's batch, and whose call it has there.
enum class Submission : std::uint8_t { none, own, equal };

// A task that so many provider batches in a row have left unanswered is sent directly.
inline constexpr int most_unanswered_batches = 2;

struct Task {
  // `pending` until it is paid for, `ready` once the engine has it, `running` while its call is out. It is
  // `pending` again while it is submitted, since no engine has it then.
  StepStatus status = StepStatus::pending;
  Submission submission = Submission::none;
  std::uint8_t unanswered_batches = 0;  // since its last attempt
  bool has_batch_price = false;         // Set by the engine: its next call is for a pool with `batch_api`.
  int attempts = 0;
  int times_readied = 0;          // tells one stay in the engine's queues from the next
  Json each;                      // of an element, from when it begins until it ends or has been halved
  std::size_t fixed_bytes = 0;    // as in plan::RequestShape
  std::size_t request_bytes = 0;  // about, once it has begun
  Money least_cost;               // what its next call is known to need, where the step's estimate is too low
  Money promised;                 // its part of Run::promised
  CallBudget budget;
  CallHistory history;
  std::optional<RequestId> request;  // once it has begun, if its answer can be reused
  Instant ready_at;
  std::shared_ptr<const Entry> last;  // kept only while something will still read it
};

class TaskList;

struct Progress {
  Task whole;
  // From when the step begins until it ends. That of a step that reads pages is there once its run is loaded.
  std::shared_ptr<TaskList> list;
  std::vector<Task> elements;
  int open_elements = 0;                // that have begun and not ended
  Journal left_out;                     // once it has succeeded, the entries with which elements failed
  int next_element = 0;                 // the first that has not begun
  std::size_t window_bytes = 0;         // of the requests of those that have begun and not ended
  std::map<Digest, int> requests_seen;  // how many of the elements that have begun send each request
  int submitted_tasks = 0;
  int submitted_calls = 0;           // those of them with a call of their own
  int submitted_elements_end = 0;    // past the last element that was ever submitted
  bool is_deferred = false;          // it has reached its shortcut, and stays pending until that decides
  std::optional<Decision> decision;  // which the store keeps apart from the journal
};

struct Run {
  Id id = 0;
  Id item = 0;            // the key under which its answers are stored, which all the runs of one item share
  bool has_past = false;  // an earlier run may have stored answers under that key
  bool is_set_run = false;
  std::string custom_id;
  Json input;
  std::string input_problem;  // why it cannot run at all
  RunState state;

  std::vector<StepResult> results;  // these two by step
  std::vector<Progress> progress;
  int next_sequence = 0;

  // Known only to the engine that has the run, and worked out again after a restart.
  std::vector<TaskId> unfunded;
  Money promised;  // the part of the reservation that ready and running tasks may spend
  int active_tasks = 0;
  bool waits_for_memory = false;     // it begins no step until the engine clears this
  bool awaits_last_answers = false;  // it is cancelled or expired, but a provider's batch has a call of its
  Instant abandon_at = never;        // while cancelling, the end of the wait for calls in flight
  Reason cancel_reason = Reason::cancelled;
  std::vector<Id>
      reused_answers;  // the origins of those that its whole steps took, so that no two take the same

  // Sizes the run for its plan. A run has the item steps, or the set steps.
  void prepare(const Terms& terms);
  bool has_step(const plan::Step& step) const { return step.set_scope == is_set_run; }
  std::optional<Id> wanted_page(int step) const;  // as OutputPage::next_run
  bool needs_output_page() const;
  bool waits_for_shortcut() const;

  auto& result(int step) { return results[static_cast<std::size_t>(step)]; }
  auto& result(int step) const { return results[static_cast<std::size_t>(step)]; }
  auto& progress_of(int step) { return progress[static_cast<std::size_t>(step)]; }
  auto& progress_of(int step) const { return progress[static_cast<std::size_t>(step)]; }
  Task& task(TaskId id);
  const Task& task(TaskId id) const;
  expr::Scope scope(const Terms& terms, TaskId id) const;
  bool is_submitted(TaskId id) const;  // false also for a task that is no longer there
  bool has_begun(TaskId id) const;     // since the run was loaded

  // Folds one entry in: the same when it happens and when it is read back.
  void apply(const Terms& terms, const std::shared_ptr<const Entry>& entry);

  // When the clocks next matter to it, if nothing else happens first.
  Instant next_deadline(const Terms& terms) const;
  Instant park_deadline(const Terms& terms, int step) const;
};

}  // namespace otium::core
