#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "core/advance.h"

namespace otium::core {

// One event's effect on one run: `on` applies the event, and `settle` draws the consequences. Only `advance`
// uses it.
class Transition {
 public:
  Transition(const Terms& terms, Run& run, Instant now)
      : terms_(terms), run_(run), state_(run.state), now_(now) {}

  // core/advance.cpp
  void on(Woken event);
  void on(Answered event);
  void on(Refused event);
  void on(Reused event);
  void on(Returned event);
  void on(Resumed event);
  void on(Supplied event);
  void on(Cancelled event);
  void on(Funded event);
  void on(Submitted event);
  void on(Recalled event);
  void on(Collected event);
  void on(Decided event);
  Effects settle() &&;

  // charges.cpp
  void on(Budgeted event);
  void on(Defunded event);
  void on(Billed event);

 private:
  // tasks.cpp: the journal, and one task's attempts and requests
  void record(Entry entry);
  void record(TaskId task, plan::Obstacle obstacle);
  void record_attempt(Entry entry);
  void record_answer(Entry entry, bool is_last);
  void withdraw(TaskId task);
  Entry begin_attempt_entry(TaskId task, Instant sent_at) const;
  Entry conclude_attempt(TaskId task, Instant sent_at, Money cost);
  void fail_call(TaskId task, Refusal refusal, Instant sent_at);
  void begin_submitted_tasks(int step);
  bool take_back(TaskId id, Instant sent_at);
  bool has_any(int Progress::* count) const;
  void withdraw_ready_tasks(int step);
  void identify_request(TaskId id);
  std::optional<AnswerLabel> label_for(TaskId id, AnswererId answerer = 0, Answer::Ending ending = {}) const;
  void make_free(TaskId task, Attempt& attempt);

  // charges.cpp: reservations and charges
  void charge(Attempt& attempt, Money cost);
  void release_top_up(Money top_up, Money cost);
  void retry_with_larger_output_limit(Entry entry);
  bool retry_with_smaller_output_limit(TaskId id, const Refusal& refusal);
  void abandon_calls(int step);
  void promise(Task& task, Money cost);
  void offer_tasks();
  Money compute_shortfall() const;

  // steps.cpp: which steps begin, and how
  bool take_shortcut(int step);
  bool learn(int step, std::string_view answer);
  bool is_open(int step) const;
  void decide_steps();
  void begin_step(int step);
  void begin_task(TaskId task);
  void give_value(TaskId task);
  void await_call(TaskId task);
  void park(TaskId task);
  void fail_input();

  // elements.cpp: steps that have many tasks
  void begin_list(int step);
  bool has_room_for_element(int step) const;
  std::size_t window_bytes_of(TaskId element) const;
  void begin_elements(int step);
  void begin_element(int step, Json each);
  void end_element(TaskId id);
  void end_round_if_over(int step);

  // status.cpp: the clocks, and the run's own status
  bool time_out_parks();
  Reason expiry_reason() const;
  bool has_call_in_flight(int step) const;
  void stop_steps(Reason reason, bool wait_for_calls);
  void set_status(RunStatus status);
  void update_status();
  void end();
  std::pair<RunStatus, Outcome> verdict_on_steps() const;

  const Terms& terms_;
  Run& run_;
  RunState& state_;
  Instant now_;
  Effects effects_;
};

}  // namespace otium::core
