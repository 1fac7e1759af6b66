#include "estimate/set_list.h"

#include <algorithm>
#include <cmath>

#include "estimate/guess.h"
#include "estimate/tokens.h"
#include "plan/lists/elements.h"
#include "plan/lists/reduction.h"
#include "plan/logic.h"

namespace otium::estimate {
namespace {

// Every element is in one call. In a `reduce`, so is the output of every call but the last.
SetStepCalls predict_calls(const plan::Plan& plan, const plan::Step& step, const ListSize& size,
                           std::int64_t output_tokens) {
  const auto length = static_cast<std::size_t>(std::llround(size.elements));
  const std::size_t chunk = step.logic->list->chunk;
  SetStepCalls calls{.max_count = step.max_tasks, .output_tokens = output_tokens};
  double value_tokens = size.bytes / bytes_per_token;
  std::int64_t call_count = 0;
  if (step.repeat == plan::Repeat::reduce) {
    const plan::ReductionSize reduction = plan::size_of_reduction(length, chunk);
    calls.typical_count = call_count = reduction.typical_calls;
    calls.max_count = std::max(calls.max_count, reduction.most_calls);
    value_tokens += static_cast<double>(std::max<std::int64_t>(call_count - 1, 0) * output_tokens);
  } else {
    call_count = static_cast<std::int64_t>(plan::Elements::count_chunks(length, chunk));
    calls.typical_count = std::min(call_count, calls.max_count);
  }
  const double tokens_per_call = value_tokens / static_cast<double>(std::max<std::int64_t>(call_count, 1));
  calls.input_tokens = guess_tokens_in(*step.logic, plan.steps, std::llround(tokens_per_call));
  return calls;
}

}  // namespace

ListSize measure_list_row(const plan::Step& step, std::string_view custom_id, const Json& output) {
  plan::DrawnElements drawn;
  plan::draw_from_row(step, Json::object({{"custom_id", custom_id}}).set("output", output), drawn);
  ListSize size{.items = 1, .elements = static_cast<double>(drawn.values.size())};
  for (const Json& value : drawn.values) size.bytes += static_cast<double>(value.dump().size() + 1);
  return size;
}

SetStepCalls estimate_set_step_calls(const plan::Plan& plan, const plan::Step& step, const ListSize& size,
                                     const std::optional<SetStepUsage>& measured) {
  if (!measured) {
    SetStepCalls calls = predict_calls(plan, step, size, step.estimate.tokens_out);
    if (step.kind != plan::StepKind::model || step.estimate.declares_tokens)
      calls.input_tokens = step.estimate.tokens_in;
    return calls;
  }
  const std::int64_t output_tokens = measured->output_tokens / measured->calls;
  SetStepCalls calls = predict_calls(plan, step, size, output_tokens);
  const SetStepCalls earlier =
      predict_calls(plan, step, size.scale_to(static_cast<double>(measured->items)), output_tokens);
  const double correction =
      static_cast<double>(measured->input_tokens) /
      static_cast<double>(measured->calls * std::max<std::int64_t>(earlier.input_tokens, 1));
  calls.input_tokens = std::llround(static_cast<double>(calls.input_tokens) * correction);
  return calls;
}

}  // namespace otium::estimate
