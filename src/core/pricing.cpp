#include "core/pricing.h"

#include <algorithm>

#include "core/lists/task_list.h"
#include "estimate/attempt.h"
#include "estimate/tokens.h"

namespace otium::core {
namespace {

// What an ordinary line's body may use.
Usage usage_of_request(const Json& body) {
  return {.input_tokens = estimate::request_tokens(body),
          .output_tokens = estimate::answer_token_limit(body)};
}

Money remaining_task_cost(const Terms& terms, const plan::Step& step, const Task& task) {
  if (has_ended(task.status)) return {};
  Money cost = estimate::p95_task_cost(step, terms.prices);
  for (int used = 1; used <= task.attempts; ++used) cost -= estimate::attempt_cost(step, used, terms.prices);
  return std::max(cost, Money{});
}

Money remaining_step_cost(const Terms& terms, const Run& run, int index) {
  const plan::Step& step = terms.step(index);
  const Progress& progress = run.progress_of(index);
  if (step.kind == plan::StepKind::passthrough) return expected_cost(terms, run, {index});
  if (!step.has_elements()) return remaining_task_cost(terms, step, progress.whole);

  const bool list_is_known = progress.list && run.result(index).status != StepStatus::pending;
  const auto tasks = list_is_known ? static_cast<std::int64_t>(progress.list->most_tasks()) : step.max_tasks;
  const std::int64_t unknown = std::max<std::int64_t>(tasks - std::ssize(progress.elements), 0);
  Money cost = estimate::p95_task_cost(step, terms.prices) * unknown;
  for (const Task& element : progress.elements) cost += remaining_task_cost(terms, step, element);
  return cost;
}

}  // namespace

std::string_view product_of(const Terms& terms, const Run& run, TaskId task) {
  if (terms.is_ordinary()) return run.input["model"].text();
  return terms.step(task.step).product_for(run.task(task).attempts + 1);
}

Money expected_cost(const Terms& terms, const Run& run, TaskId task) {
  const Task& state = run.task(task);
  if (terms.reserves_on_demand()) return state.least_cost;
  const Money estimate =
      terms.is_ordinary() ? actual_cost(terms, run, task, usage_of_request(run.input))
                          : estimate::attempt_cost(terms.step(task.step), state.attempts + 1, terms.prices);
  return std::max(estimate, state.least_cost);
}

Money compute_max_cost(const Terms& terms, const Run& run, TaskId task, std::int64_t input_tokens,
                       std::int64_t output_tokens, Tariff tariff) {
  const auto compute_cost = [&](std::int64_t cached_tokens, std::int64_t cache_write_tokens) {
    return actual_cost(terms, run, task,
                       {.input_tokens = input_tokens,
                        .cached_tokens = cached_tokens,
                        .output_tokens = output_tokens,
                        .cache_write_tokens = cache_write_tokens},
                       tariff);
  };
  return std::max({compute_cost(0, 0), compute_cost(input_tokens, 0), compute_cost(0, input_tokens)});
}

Money actual_cost(const Terms& terms, const Run& run, TaskId task, const Usage& usage, Tariff tariff) {
  if (terms.step(task.step).kind == plan::StepKind::tool) return terms.prices.tool_call;
  const auto listed = terms.prices.find(product_of(terms, run, task));
  if (listed == terms.prices.end()) return {};
  const plan::Price& home = listed->second;
  const plan::Price& price = tariff.is_overflow && home.overflow ? *home.overflow : home;
  const std::int64_t plain_input = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens;
  const plan::TokenCounts tokens{.input = std::max<std::int64_t>(plain_input, 0),
                                 .output = usage.output_tokens,
                                 .cached_input = usage.cached_tokens,
                                 .cache_write = usage.cache_write_tokens};
  using enum plan::ServiceTier;
  return price.calculate_cost(tokens, tariff.is_batch ? batch : tariff.is_flex ? flex : standard);
}

Money remaining_cost(const Terms& terms, const Run& run) {
  Money cost;
  if (!run.input_problem.empty() || terms.reserves_on_demand()) return cost;
  for (int step = 0; step < terms.step_count(); ++step) {
    if (run.has_step(terms.step(step)) && !has_ended(run.result(step).status)) {
      cost += remaining_step_cost(terms, run, step);
    }
  }
  return cost;
}

estimate::RunSoFar so_far(const Run& run) {
  const auto element_result = [&run](int step, int element) -> std::optional<StepResult> {
    if (element >= std::ssize(run.progress_of(step).elements)) return std::nullopt;
    const Task& task = run.task({step, element});
    if (!has_ended(task.status)) return std::nullopt;
    return StepResult{task.status, task.last->reason,
                      task.status == StepStatus::succeeded ? task.last->output : Json()};
  };
  return {run.input, run.results, element_result};
}

}  // namespace otium::core
