#pragma once

#include <string>
#include <vector>

#include "base/money.h"
#include "base/time.h"
#include "plan/catalog.h"
#include "plan/plan.h"

namespace otium::estimate {

// What one item will cost and how long it will take, from the plan alone, as if every step ran.
struct Forecast {
  Money p50_cost;  // of the item's steps
  Money p95_cost;
  Money set_p50_cost;  // of the set steps, once for a run set
  Money set_p95_cost;
  Duration p50_duration{};
  Duration p95_duration{};   // with the waits of external steps
  Duration p95_execution{};  // without them
  std::vector<std::string> critical_path;
  bool guessed = false;  // some model step does not declare its tokens
};

// One step of one item, with all its tasks.
struct StepForecast {
  Money p50_cost;
  Money p95_cost;
  Duration p50_duration{};
  Duration p95_duration{};
};

StepForecast forecast_step(const plan::Step& step, const plan::Catalog& catalog,
                           const plan::PriceList& prices);
Forecast forecast(const plan::Plan& plan, const plan::Catalog& catalog, const plan::PriceList& prices);

}  // namespace otium::estimate
