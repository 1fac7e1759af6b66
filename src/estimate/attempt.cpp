#include "estimate/attempt.h"

#include <algorithm>

namespace otium::estimate {
namespace {

constexpr Duration typical_tool_call = 1s;

// A busy server gives one request a fraction of its usual speed.
constexpr int busy_slowdown = 3;

Durations model_durations(const plan::Step& step, const plan::Catalog& catalog) {
  static const plan::Product unlisted;
  const plan::Product* listed = catalog.find_product(step.product);
  const plan::Product& product = listed ? *listed : unlisted;
  const double reading = static_cast<double>(step.estimate.tokens_in) / product.input_tokens_per_second;
  const double writing = static_cast<double>(step.estimate.tokens_out) / product.output_tokens_per_second;
  return {from_seconds(reading + writing), from_seconds((reading + writing) * busy_slowdown)};
}

Durations undeclared_durations(const plan::Step& step, const plan::Catalog& catalog) {
  switch (step.kind) {
    case plan::StepKind::tool: return {std::min(typical_tool_call, step.timeout), step.timeout};
    case plan::StepKind::external: return {step.timeout / 2, step.timeout};
    case plan::StepKind::value: return {};
    case plan::StepKind::model:
    case plan::StepKind::passthrough: break;
  }
  return model_durations(step, catalog);
}

}  // namespace

Money attempt_cost(const plan::Step& step, int attempt, const plan::PriceList& prices) {
  if (step.kind == plan::StepKind::tool) return prices.tool_call;
  if (!step.makes_calls()) return {};
  const auto price = prices.find(step.product_for(attempt));
  return price == prices.end() ? Money{}
                               : price->second.of(step.estimate.tokens_in, step.estimate.tokens_out);
}

Money p95_task_cost(const plan::Step& step, const plan::PriceList& prices) {
  const int first_tries = 1 + step.policy.retries;
  const int fallback_tries = step.policy.max_attempts() - first_tries;
  return attempt_cost(step, 1, prices) * first_tries +
         attempt_cost(step, first_tries + 1, prices) * fallback_tries;
}

Durations attempt_durations(const plan::Step& step, const plan::Catalog& catalog) {
  const Durations derived = undeclared_durations(step, catalog);
  const Duration p95 = step.estimate.p95.value_or(std::max(derived.p95, step.estimate.p50.value_or(0s)));
  return {step.estimate.p50.value_or(std::min(derived.p50, p95)), p95};
}

}  // namespace otium::estimate
