#include <algorithm>

#include "core/attempt.h"
#include "core/pricing.h"
#include "core/reuse.h"
#include "core/transition/transition.h"

namespace otium::core {

// Shortcuts -------------------------------------------------------------------------------------------------

// True unless the model is to be asked now. A task that has stored answers goes on with the model.
bool Transition::take_shortcut(int step) {
  const Progress& progress = run_.progress_of(step);
  if (!terms_.step(step).shortcut || terms_.shortcut_mode == ShortcutMode::off || progress.whole.attempts > 0)
    return false;
  if (progress.decision)
    return progress.decision->learned_answer && learn(step, *progress.decision->learned_answer);
  if (!progress.is_deferred)
    record({.task = {step}, .status = StepStatus::running, .reason = Reason::deferred});
  run_.result(step).status = StepStatus::pending;
  return true;
}

// False when the validators reject the answer, as one that reads the item may.
bool Transition::learn(int step, std::string_view answer) {
  auto output = plan::judge_text(terms_.step(step), run_.scope(terms_, {step}), answer);
  if (!output) return false;
  record({.task = {step}, .reason = Reason::learned, .output = *std::move(output)});
  return true;
}

// The graph -------------------------------------------------------------------------------------------------

bool Transition::is_open(int step) const {
  return run_.has_step(terms_.step(step)) && !has_ended(run_.result(step).status);
}

// Steps stand after their upstream, so one pass carries a skip all the way down.
void Transition::decide_steps() {
  const auto open = [&](int step) { return is_open(step); };
  for (int step = 0; step < terms_.step_count(); ++step) {
    if (!open(step)) continue;
    if (run_.result(step).status == StepStatus::pending) {
      if (std::ranges::none_of(terms_.step(step).upstream, open)) begin_step(step);
    } else {
      begin_elements(step);
    }
  }
}

void Transition::begin_step(int step) {
  run_.result(step).status = StepStatus::ready;
  if (run_.progress_of(step).is_deferred && take_shortcut(step)) return;
  if (terms_.is_ordinary()) {
    identify_request({step});
    run_.task({step}).fixed_bytes = bytes_of_instructions(run_.input);
    return await_call({step});
  }
  if (terms_.step(step).has_elements()) return begin_list(step);
  if (auto obstacle = plan::check_conditions(terms_.step(step), run_.scope(terms_, {step})))
    return record({step}, *std::move(obstacle));
  begin_task({step});
}

void Transition::begin_task(TaskId task) {
  const plan::Step& step = terms_.step(task.step);
  auto shape = plan::inspect(step, run_.scope(terms_, task));
  if (!shape) return record(task, std::move(shape.error()));
  if (step.kind == plan::StepKind::value) return give_value(task);
  if (!run_.progress_of(task.step).is_deferred && take_shortcut(task.step)) return;
  run_.task(task).fixed_bytes = shape->fixed_bytes;
  run_.task(task).request_bytes = shape->bytes;
  identify_request(task);
  if (step.kind == plan::StepKind::external && !may_be_stored(terms_, run_, task)) return park(task);
  await_call(task);
}

void Transition::give_value(TaskId task) {
  const plan::Step& step = terms_.step(task.step);
  const expr::Scope scope = run_.scope(terms_, task);
  auto output = plan::judge_value(step, scope, plan::render(step, scope));
  if (output) return record({.task = task, .output = *std::move(output)});
  record(task, {StepStatus::failed, Reason::invalid_output, output.error().front().describe()});
}

// A task that was submitted before its run was loaded has its money already.
void Transition::await_call(TaskId task) {
  if (run_.task(task).submission == Submission::none) return run_.unfunded.push_back(task);
  promise(run_.task(task), expected_cost(terms_, run_, task));
}

void Transition::park(TaskId task) {
  record({.task = task,
          .status = StepStatus::parked,
          .reason = Reason::none,
          .output = render_request(terms_, run_, task, nullptr)});
}

// Invalid inputs --------------------------------------------------------------------------------------------

void Transition::fail_input() {
  for (int step = 0; step < terms_.step_count(); ++step) {
    if (!is_open(step)) continue;
    if (terms_.step(step).is_first()) {
      record({step}, {StepStatus::failed, Reason::invalid_input, run_.input_problem});
    } else {
      record({step}, {StepStatus::skipped, Reason::upstream_failed});
    }
  }
}

}  // namespace otium::core
