#pragma once

#include <cstdint>
#include <string_view>

#include "estimate/measurements.h"
#include "plan/plan.h"

// The calls of a set step that `lists_outputs_of` an item step, from the size of its list.
namespace otium::estimate {

// Returns what one item adds to the step's list. `output` is that of the item step.
ListSize measure_list_row(const plan::Step& step, std::string_view custom_id, const Json& output);

struct SetStepCalls {
  std::int64_t typical_count = 0;
  std::int64_t max_count = 0;
  std::int64_t input_tokens = 0;  // Of an average call, as is `output_tokens`.
  std::int64_t output_tokens = 0;
};

// `size` is that of the entire list. With `measured`, the tokens are scaled to those of an earlier run set.
SetStepCalls estimate_set_step_calls(const plan::Plan& plan, const plan::Step& step, const ListSize& size,
                                     const std::optional<SetStepUsage>& measured);

}  // namespace otium::estimate
