#include "estimate/totals.h"

#include <algorithm>
#include <cmath>

#include "plan/price.h"

namespace otium::estimate {
namespace {

std::string_view name_of(Basis basis) {
  switch (basis) {
    case Basis::guessed: return "guessed";
    case Basis::declared: return "declared";
    case Basis::measured: break;
  }
  return "measured";
}

// Measured if any step is. Otherwise it is that of the weakest step that has calls left.
Basis basis_of(const Totals& totals) {
  if (std::ranges::contains(totals.steps, Basis::measured, &StepTotals::basis)) return Basis::measured;
  const auto is_guessed = [](const StepTotals& step) {
    return step.calls > 0 && step.basis == Basis::guessed;
  };
  return std::ranges::any_of(totals.steps, is_guessed) ? Basis::guessed : Basis::declared;
}

Json describe_shortcut(const StepTotals& step) {
  if (!step.has_shortcut) return {};
  if (!step.share_asked) return Json::object({{"likely_calls", nullptr}, {"likely_saved_usd", nullptr}});
  const Money saved{std::llround(static_cast<double>(step.p50_cost.nanos) * (1 - *step.share_asked))};
  return Json::object({{"likely_calls", std::llround(static_cast<double>(step.calls) * *step.share_asked)},
                       {"likely_saved_usd", plan::serialize_cost(saved, step.is_unpriced)}});
}

}  // namespace

Json Totals::serialize_cost(Money cost) const {
  return plan::serialize_cost(cost, std::ranges::any_of(steps, &StepTotals::is_unpriced));
}

Json to_json(const Totals& totals) {
  Json::Array nodes;
  for (const StepTotals& step : totals.steps) {
    nodes.push_back(Json::object({{"node_key", step.key},
                                  {"calls", step.calls},
                                  {"input_tokens", step.input_tokens},
                                  {"output_tokens", step.output_tokens},
                                  {"est_cost_p50_usd", plan::serialize_cost(step.p50_cost, step.is_unpriced)},
                                  {"est_cost_p95_usd", plan::serialize_cost(step.p95_cost, step.is_unpriced)},
                                  {"estimate_basis", name_of(step.basis)},
                                  {"measured_answers", step.measured_answers},
                                  {"shortcut", describe_shortcut(step)}}));
  }
  return Json::object({{"runs", totals.runs},
                       {"items", totals.runs},
                       {"invalid_inputs", totals.invalid_inputs},
                       {"carried_steps", totals.carried_steps},
                       {"est_cost_p50_usd", totals.serialize_cost(totals.p50_cost)},
                       {"est_cost_p95_usd", totals.serialize_cost(totals.p95_cost)},
                       {"p50_duration_seconds", seconds(totals.p50_duration)},
                       {"p95_duration_seconds", seconds(totals.p95_duration)},
                       {"call_seconds", totals.call_seconds},
                       {"est_duration_seconds", totals.duration ? Json(seconds(*totals.duration)) : Json()},
                       {"estimate_basis", name_of(basis_of(totals))},
                       {"measured_items", totals.measured_items},
                       {"measured_calls_at_once", totals.measured_calls_at_once},
                       {"nodes", std::move(nodes)}});
}

}  // namespace otium::estimate
