#pragma once

#include <string_view>

#include "core/run.h"
#include "estimate/walk.h"

namespace otium::core {

// The product that a task's next attempt buys; empty for a tool.
std::string_view product_of(const Terms& terms, const Run& run, TaskId task);

// What is set aside for that attempt when it becomes ready: its estimate, or what it was last held for.
Money expected_cost(const Terms& terms, const Run& run, TaskId task);
// The most that it costs with these token counts, whatever the prompt cache does.
Money compute_max_cost(const Terms& terms, const Run& run, TaskId task, std::int64_t input_tokens,
                       std::int64_t output_tokens, Tariff tariff = {});
// What it does cost once answered.
Money actual_cost(const Terms& terms, const Run& run, TaskId task, const Usage& usage, Tariff tariff = {});

// The p95 cost of all that the run has yet to do, which is what it must reserve.
Money remaining_cost(const Terms& terms, const Run& run);

// An item's run as `estimate::Estimator` takes it. It refers to the run.
estimate::RunSoFar so_far(const Run& run);

}  // namespace otium::core
