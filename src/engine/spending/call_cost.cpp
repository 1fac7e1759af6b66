#include "engine/spending/call_cost.h"

#include <algorithm>

#include "backend/canary.h"
#include "core/pricing.h"
#include "engine/calls.h"

namespace otium::engine {
namespace {

constexpr std::int64_t output_limit_headroom = 4;
constexpr std::int64_t default_concurrency = 64;

// Without any output limit that an earlier budget has added.
estimate::RequestBound bound_request(const ReadyTask& task, const plan::RequestEdits& edits) {
  const plan::Step& step = task.step();
  return estimate::compute_request_bound(step.endpoint, edits.applied_to(request_of(task)),
                                         step.response_schema ? &*step.response_schema : nullptr);
}

core::Usage compute_max_canary_usage(plan::Endpoint endpoint) {
  const auto bound = estimate::compute_request_bound(endpoint, backend::canary_body(endpoint), nullptr);
  return {.input_tokens = bound.prompt_tokens, .output_tokens = bound.get_max_output_tokens(0)};
}

}  // namespace

CallCost::CallCost(ReadyTask task, const config::Config& config)
    : task_(std::move(task)),
      max_canary_usage_(compute_max_canary_usage(task_.step().endpoint)),
      concurrency_(default_concurrency) {
  if (task_.step().kind == plan::StepKind::tool) return;
  const ResidentSet& set = *task_.resident->set;
  const plan::Product* product =
      config.catalog.find_product(core::product_of(set.terms(), task_.resident->run, task_.id));
  home_ = bound_request(task_, product ? product->home.request : plan::RequestEdits());
  if (product && product->overflow) overflow_ = bound_request(task_, product->overflow->request);

  const config::Pool* pool = product ? config.find_pool(product->home.pool) : nullptr;
  if (!pool) return;
  context_tokens_ = pool->limits.context_tokens.value_or(0);
  const std::int64_t slot_count = pool->max_in_flight * std::ssize(pool->urls);
  if (task_.step().is_embedding()) {
    concurrency_ = slot_count * static_cast<std::int64_t>(most_texts_in_call);
  } else {
    concurrency_ = pool->batch_api ? set.row().total * task_.step().max_tasks : slot_count;
  }
}

bool CallCost::is_free() const {
  constexpr core::Usage large_usage{.input_tokens = 1'000'000, .output_tokens = 1'000'000};
  return compute_cost(0, large_usage) == Money{};
}

bool CallCost::lacks_output_limit() const {
  return home_.lacks_output_limit() || (overflow_ && overflow_->lacks_output_limit());
}

Money CallCost::compute_cost(std::int32_t output_limit, const core::Usage& extra, core::Tariff tariff) const {
  const auto compute_at = [&](const estimate::RequestBound& bound, core::Tariff charged_at) {
    return core::compute_max_cost(
        task_.resident->set->terms(), task_.resident->run, task_.id, bound.prompt_tokens + extra.input_tokens,
        bound.get_max_output_tokens(output_limit) + extra.output_tokens, charged_at);
  };
  return std::max(compute_at(home_, tariff),
                  overflow_ && !tariff.is_batch ? compute_at(*overflow_, {.is_overflow = true}) : Money{});
}

// A backend that has ignored an output limit may do so again.
Money CallCost::compute_max_cost(std::int32_t output_limit, core::Tariff tariff) const {
  return std::max(compute_cost(output_limit, {}, tariff), task_.history().max_overrun_cost);
}

Money CallCost::compute_max_cost_with_canary(std::int32_t output_limit) const {
  const Money cost = compute_cost(output_limit, max_canary_usage_);
  return std::max({cost, task_.history().max_overrun_cost, Money{1}});
}

Money CallCost::compute_max_canary_cost() const {
  return compute_cost(0, max_canary_usage_) - compute_cost(0, {});
}

std::int32_t CallCost::get_max_output_limit() const {
  if (!lacks_output_limit()) return 0;
  std::int64_t limit = core::default_output_limit + home_.thinking_budget;
  // Some servers reject a request whose prompt and output limit together exceed the context window.
  if (context_tokens_ > 0)
    limit = std::min(limit, std::max(context_tokens_ - home_.prompt_tokens, context_tokens_ / 2));
  if (const std::int32_t rejected = task_.get_state().history.rejected_output_limit)
    limit = std::min<std::int64_t>(limit, rejected / 2);
  return static_cast<std::int32_t>(limit);
}

std::int32_t CallCost::clamp_output_limit(std::int64_t token_count) const {
  const std::int64_t minimum = home_.thinking_budget + core::min_output_limit;
  return static_cast<std::int32_t>(
      std::min<std::int64_t>(std::max(token_count, minimum), get_max_output_limit()));
}

std::int32_t CallCost::get_preferred_output_limit() const {
  const StepHistory& step = task_.history();
  if (!step.is_output_length_known() || task_.get_state().history.truncated_output_tokens > 0)
    return get_max_output_limit();
  return clamp_output_limit(output_limit_headroom * step.max_output_tokens);
}

std::int32_t CallCost::get_min_output_limit() const {
  return clamp_output_limit(
      std::max<std::int64_t>(task_.history().max_output_tokens + 1,
                             2 * std::int64_t{task_.get_state().history.truncated_output_tokens}));
}

}  // namespace otium::engine
