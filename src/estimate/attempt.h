#pragma once

#include "base/money.h"
#include "base/time.h"
#include "plan/catalog.h"
#include "plan/plan.h"

// What the attempts at one task are expected to cost and take, by the token counts in `step.estimate`.
namespace otium::estimate {

// Attempts count from 1.
Money attempt_cost(const plan::Step& step, int attempt, const plan::PriceList& prices);

// The cost of every attempt that the step's policy allows.
Money p95_task_cost(const plan::Step& step, const plan::PriceList& prices);

struct Durations {
  Duration p50{};
  Duration p95{};
};

// One attempt on a pool that is up: as the step declares it, or else from its tokens and the product's speed.
Durations attempt_durations(const plan::Step& step, const plan::Catalog& catalog);

}  // namespace otium::estimate
