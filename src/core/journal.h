#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/json.h"
#include "base/money.h"
#include "base/time.h"
#include "core/answer.h"
#include "core/answer_label.h"
#include "expr/step_result.h"

namespace otium::core {

// One call's worth of a step: the whole step, or one element of its `for_each`, `samples` or `reduce`.
struct TaskId {
  static constexpr int whole_step = -1;
  int step = 0;
  int element = whole_step;

  bool is_element() const { return element != whole_step; }
  friend auto operator<=>(TaskId, TaskId) = default;
};

// A call that was answered or finally refused, or an extra charge. Other failed calls leave no trace.
struct Attempt {
  int number = 1;
  std::string product;  // empty for a tool
  std::string model;
  Usage usage;
  Money cost;
  Money saved;  // by reuse, or else by a provider's batch; only its run set's counts keep this
  // For a direct call to a pool with `batch_api`, its cost above the batch price. Stored only in the counts.
  std::optional<Money> direct_extra_cost;
  Instant ready_at;
  Instant sent_at;
  int http_status = 200;
};

// "This task moved to this status." A run's journal is append-only, and its state is the fold of it. An
// answer and its charge are one entry, so neither can be stored without the other.
struct Entry {
  Id run = 0;
  int sequence = 0;
  TaskId task;
  StepStatus status = StepStatus::succeeded;  // `ready` after a rejection that leaves a try
  Reason reason = Reason::ok;
  Instant at;
  bool leaves_park = false;
  Id inherited_from = 0;  // of a reused answer, the run that bought it
  std::optional<Attempt> attempt;

  // User data, which is sealed and which retention deletes.
  Json output;           // the result; the request of a parked step; the text of a rejected answer
  Json verdicts;         // why it was rejected
  std::string response;  // as the model server sent it
  std::string detail;    // why it failed or was skipped
  std::string text;      // the answer as it came, where `output` does not spell it
  std::optional<AnswerLabel> label;  // of an answer that a later task may reuse

  // Whether it only says that the task went to a provider's batch or to a shortcut, or came back without an
  // answer.
  bool is_handover() const {
    return (reason >= Reason::submitted && reason <= Reason::deferred) || reason == Reason::request_changed;
  }

  // Whether `attempt` is only the charge for a call that has to be repeated.
  bool is_extra_charge() const { return reason >= Reason::timed_out && reason <= Reason::canary; }
  bool has_answer_or_refusal() const { return attempt && !is_extra_charge(); }

  // What was judged to give `output`.
  std::string answer_text() const {
    if (!text.empty()) return text;
    return output.is_string() ? std::string(output.text()) : output.dump();
  }
};

using Journal = std::vector<std::shared_ptr<const Entry>>;

}  // namespace otium::core
