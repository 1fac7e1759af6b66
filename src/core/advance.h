#pragma once

#include <variant>
#include <vector>

#include "core/lists/output_feed.h"
#include "core/run.h"

namespace otium::core {

// How long a cancelled run waits for the calls that it has in flight.
inline constexpr Duration cancel_grace = 3s;

// The run was loaded, or a deadline of its may have passed.
struct Woken {};
struct Answered {
  TaskId task;
  Answer answer;
  Instant sent_at;
};
struct Refused {
  TaskId task;
  Refusal refusal;
  Instant sent_at;
};
// What the store had for a ready task, from `choose_answers`. With no answers, an external step parks and any
// other stays ready.
struct Reused {
  TaskId task;
  std::vector<Entry> answers;
};

// A call failed in passing. Unless the run is being cancelled, its task is ready again.
struct Returned {
  TaskId task;
};
// Someone answered a parked step. The output has passed the step's validators.
struct Resumed {
  int step = 0;
  Json output;
};
// The page that a step's feed needs.
struct Supplied {
  int step = 0;
  OutputPage page;
};

struct Cancelled {
  Reason reason = Reason::cancelled;  // or `cost_limit`
};
struct Funded {
  Money amount;
};
// A ready task may be sent with this budget.
struct Budgeted {
  TaskId task;
  CallBudget budget;
};
// The account cannot pay for this ready task. The run returns its reservation, and waits for `required`.
struct Defunded {
  TaskId task;
  Money required;
};
// A call in flight was or may have been billed, but produced no attempt. The task stays in flight until it is
// `Returned` or `Refused`, unless this was its last allowed timeout.
struct Billed {
  TaskId task;
  Reason reason = Reason::timed_out;  // Or `interrupted`, or `canary`.
  Money cost;
  Usage usage;
  Instant sent_at;
};

// A ready task leaves the engine to wait for a provider's batch. Its money stays set aside. A run that has a
// call of its own there does not end before that is collected, since the provider may charge for it.
struct Submitted {
  TaskId task;
  Submission submission = Submission::own;
};
struct Unanswered {
  bool is_withdrawn = false;        // no other batch is to be tried
  bool is_request_changed = false;  // The batch does not count towards `most_unanswered_batches`.
};
// Submitted tasks of the step are about to be collected, and so begin again if the run was loaded since. A
// step that goes over pages of outputs needs those first.
struct Recalled {
  int step = 0;
};
// What came of a submitted task. Requires that it has begun, unless it has ended.
struct Collected {
  TaskId task;
  std::variant<Unanswered, Answer, Refusal> outcome;
  Instant sent_at;
};

// A step's shortcut has decided about this run, which need not have reached the step yet.
struct Decided {
  int step = 0;
  Decision decision;
};

using Event = std::variant<Woken, Answered, Refused, Reused, Returned, Resumed, Supplied, Cancelled, Funded,
                           Budgeted, Defunded, Billed, Submitted, Recalled, Collected, Decided>;

struct Effects {
  Journal entries;            // to store, with their charges
  std::vector<TaskId> ready;  // to look up if `may_be_stored`, and to call once the entries are stored
  Money abandoned_cost;       // The budgets of calls in flight whose answers will be dropped.
};

// Every decision about a run. Pure: it changes `run` and says what follows. An ended run never changes.
Effects advance(const Terms& terms, Run& run, Event event, Instant now);

}  // namespace otium::core
