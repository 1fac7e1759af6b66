#include "estimate/forecast.h"

#include <algorithm>

#include "estimate/attempt.h"

namespace otium::estimate {
namespace {

// Keeps the sum over a chain of steps far from overflow.
constexpr Duration longest_step = std::chrono::years(100);

Duration startup_of(const plan::Catalog& catalog, std::string_view product) {
  const plan::Product* found = catalog.find_product(product);
  return found ? found->startup : 0s;
}

struct Chain {
  Duration length{};
  std::vector<std::string> keys;
};

// The longest chain of item steps, then that of set steps, which start once every item has ended.
Chain longest_chain(const plan::Plan& plan, const std::vector<Duration>& durations) {
  std::vector<Duration> ends(durations);
  std::vector<std::optional<int>> previous(durations.size());
  const auto later = [&](std::optional<int> held, int other) {
    return held && ends[*held] >= ends[other] ? *held : other;
  };
  std::optional<int> last;
  for (const bool set_scope : {false, true}) {
    const std::optional<int> last_item_step = last;
    for (int i = 0; i < std::ssize(plan.steps); ++i) {
      if (plan.steps[i].set_scope != set_scope) continue;
      if (plan.steps[i].upstream.empty()) previous[i] = last_item_step;
      for (const int upstream : plan.steps[i].upstream) previous[i] = later(previous[i], upstream);
      if (const std::optional<int> before = previous[i]) ends[i] += ends[*before];
      last = later(i, last.value_or(i));
    }
  }
  Chain chain{.length = last ? ends[*last] : 0s};
  for (std::optional<int> at = last; at; at = previous[*at]) chain.keys.push_back(plan.steps[*at].key);
  std::ranges::reverse(chain.keys);
  return chain;
}

}  // namespace

// The tasks of a round run side by side, so the round takes as long as one of them.
StepForecast forecast_step(const plan::Step& step, const plan::Catalog& catalog,
                           const plan::PriceList& prices) {
  const Durations attempt = attempt_durations(step, catalog);
  const Duration startup = startup_of(catalog, step.product);
  const Duration every_attempt = std::min(
      std::min(attempt.p95 * step.policy.max_attempts(), longest_step) * step.estimate.rounds, longest_step);
  const Duration derived_p95 =
      std::max(startup, startup_of(catalog, step.policy.fallback_product)) + every_attempt;
  const Duration p95 = step.estimate.p95.value_or(derived_p95);
  return {
      .p50_cost = attempt_cost(step, 1, prices) * step.typical_tasks,
      .p95_cost = p95_task_cost(step, prices) * step.max_tasks,
      .p50_duration = step.estimate.p50.value_or(std::min(startup + attempt.p50 * step.estimate.rounds, p95)),
      .p95_duration = p95};
}

Forecast forecast(const plan::Plan& plan, const plan::Catalog& catalog, const plan::PriceList& prices) {
  Forecast whole;
  std::vector<Duration> p50;
  std::vector<Duration> p95;
  std::vector<Duration> p95_unparked;
  for (const plan::Step& step : plan.steps) {
    const StepForecast one = forecast_step(step, catalog, prices);
    (step.set_scope ? whole.set_p50_cost : whole.p50_cost) += one.p50_cost;
    (step.set_scope ? whole.set_p95_cost : whole.p95_cost) += one.p95_cost;
    p50.push_back(one.p50_duration);
    p95.push_back(one.p95_duration);
    p95_unparked.push_back(step.kind == plan::StepKind::external ? 0s : one.p95_duration);
    whole.guessed = whole.guessed || (step.kind == plan::StepKind::model && !step.estimate.declares_tokens);
  }
  Chain critical = longest_chain(plan, p95);
  whole.p50_duration = longest_chain(plan, p50).length;
  whole.p95_duration = critical.length;
  whole.p95_execution = longest_chain(plan, p95_unparked).length;
  whole.critical_path = std::move(critical.keys);
  return whole;
}

}  // namespace otium::estimate
