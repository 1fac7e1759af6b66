#include "estimate/estimator.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/crypto.h"
#include "estimate/forecast.h"
#include "estimate/set_list.h"
#include "estimate/tokens.h"

namespace otium::estimate {
namespace {

bool is_ordinary(const plan::Plan& plan) { return plan.steps.front().kind == plan::StepKind::passthrough; }

bool follows_stored_answers(const RunSoFar& run, const plan::Step& step) {
  const auto has_result = [&](int upstream) { return has_ended(run.results[upstream].status); };
  const auto has_answer = [&](int upstream) { return run.results[upstream].status == StepStatus::succeeded; };
  return !run.results.empty() && std::ranges::all_of(step.upstream, has_result) &&
         std::ranges::any_of(step.upstream, has_answer);
}

const Speed* find_speed(const Measurements& measured, std::size_t step) {
  return step < measured.steps.size() && measured.steps[step].speed ? &*measured.steps[step].speed : nullptr;
}

Money scale_cost(Money cost, double factor) {
  return factor == 1 ? cost : Money{std::llround(static_cast<long double>(cost.nanos) * factor)};
}

void add_calls(StepTotals& sum, const plan::Step& step, std::int64_t calls, const plan::PriceList& prices,
               double price_factor = 1) {
  sum.calls += calls;
  sum.input_tokens += step.estimate.tokens_in * calls;
  sum.output_tokens += step.estimate.tokens_out * calls;
  sum.p50_cost += scale_cost(attempt_cost(step, 1, prices) * calls, price_factor);
}

}  // namespace

Estimator::Estimator(const plan::Plan& plan, const expr::Assets& assets, const plan::Catalog& catalog,
                     plan::PriceList prices, ProductNames batch_products)
    : plan_(plan),
      catalog_(catalog),
      prices_(std::move(prices)),
      batch_products_(std::move(batch_products)),
      walk_(plan, assets),
      priced_(plan.steps),
      left_(plan.steps.size()),
      lists_(plan.steps.size()) {
  for (const plan::Step& step : plan.steps) {
    const bool has_tokens = step.kind == plan::StepKind::model || step.kind == plan::StepKind::passthrough;
    const bool is_guessed = has_tokens && !step.estimate.declares_tokens;
    sums_.steps.push_back({.key = step.key, .basis = is_guessed ? Basis::guessed : Basis::declared});
  }
}

void Estimator::add(const RunSoFar& run, std::string_view custom_id) {
  ++sums_.runs;
  const std::int64_t ended =
      std::ranges::count_if(run.results, [](const StepResult& result) { return has_ended(result.status); });
  sums_.carried_steps += ended;
  if (!is_ordinary(plan_)) {
    walk_.visit_tasks(run, [&](const ExpectedTasks& tasks) { add_tasks(run, tasks); });
    for (std::size_t index = 0; index < plan_.steps.size(); ++index) {
      const plan::Step& step = plan_.steps[index];
      if (!step.lists_outputs_of) continue;
      SetList& list = lists_[index];
      (walk_.is_open(*step.lists_outputs_of) ? list.guessed : list.known) +=
          walk_.measure_list_for(step, custom_id);
    }
  } else if (ended == 0) {
    add_ordinary_request(run.input);
  }
}

void Estimator::add_invalid_input() {
  ++sums_.runs;
  ++sums_.invalid_inputs;
}

// A typical answer is taken to use half of what the request allows. The durations are the slowest request's.
void Estimator::add_ordinary_request(const Json& body) {
  if (ordinary_requests_ && body["temperature"].real() == 0 &&
      !ordinary_requests_->is_new(stable_hash(body.dump())))
    return;
  StepTotals& sum = sums_.steps.front();
  plan::Step& step = priced_.front();
  step.product = body["model"].text();
  step.estimate = {.tokens_in = request_tokens(body), .tokens_out = answer_token_limit(body)};
  sum.is_unpriced |= prices_.find_unpriced(step) != nullptr;
  const double price_factor = get_price_factor(step, step.product);
  sum.p95_cost += scale_cost(p95_task_cost(step, prices_), price_factor);
  sums_.p95_duration = std::max(sums_.p95_duration, forecast_step(step, catalog_, {}).p95_duration);

  step.estimate.tokens_out /= 2;
  add_calls(sum, step, 1, prices_, price_factor);
  sums_.p50_duration = std::max(sums_.p50_duration, forecast_step(step, catalog_, {}).p50_duration);
  sums_.call_seconds += seconds(attempt_durations(step, catalog_).p50);
}

// A step that declares its tokens may know of more than its request shows, but cannot use fewer.
void Estimator::add_tasks(const RunSoFar& run, const ExpectedTasks& tasks) {
  if (plan_.steps[tasks.step].kind == plan::StepKind::value) return;
  const plan::Estimate& planned = plan_.steps[tasks.step].estimate;
  const std::int64_t least = planned.declares_tokens ? planned.tokens_in : 0;
  plan::Step& step = priced_[tasks.step];
  step.estimate.tokens_in = std::max(least, tasks.request_tokens.value_or(planned.tokens_in));
  StepTotals& sum = sums_.steps[tasks.step];
  add_calls(sum, step, tasks.typical, prices_);
  sum.p95_cost += p95_task_cost(step, prices_) * tasks.most;

  WorkLeft& left = left_[tasks.step];
  const Work work = tasks.work(plan_.steps[tasks.step]);
  if (step.is_first()) {
    left.certain += work;
  } else if (follows_stored_answers(run, step)) {
    left.due += work.tasks;
  } else {
    left.possible += work;
  }
}

void Estimator::add_set_step(StepTotals& sum, int index, const Measurements& measured) const {
  plan::Step step = plan_.steps[index];
  if (step.kind == plan::StepKind::value) return;
  if (step.lists_outputs_of) {
    const StepMeasurement measurement =
        index < std::ssize(measured.steps) ? measured.steps[index] : StepMeasurement();
    const auto& [known, guessed] = lists_[index];
    ListSize size = known;
    size += measurement.list.items > 0 ? measurement.list.scale_to(guessed.items) : guessed;
    const SetStepCalls calls = estimate_set_step_calls(plan_, step, size, measurement.set_usage);
    step.estimate.tokens_in = calls.input_tokens;
    step.estimate.tokens_out = calls.output_tokens;
    add_calls(sum, step, calls.typical_count, prices_);
    sum.p95_cost = p95_task_cost(step, prices_) * calls.max_count;
    if (measurement.set_usage) {
      sum.basis = Basis::measured;
      sum.measured_answers = measurement.set_usage->calls;
    }
    return;
  }
  // The list of a `for_each` is usually made of the items' outputs.
  const std::int64_t max_typical = step.repeat == plan::Repeat::for_each ? sums_.runs : step.typical_tasks;
  add_calls(sum, step, std::min<std::int64_t>(step.typical_tasks, max_typical), prices_);
  sum.p95_cost = p95_task_cost(step, prices_) * step.max_tasks;
}

// Texts to embed are never sent in a provider batch.
double Estimator::get_price_factor(const plan::Step& step, std::string_view product) const {
  const auto price = prices_.find(product);
  const bool is_batched = !step.is_embedding() && batch_products_.contains(product) && price != prices_.end();
  if (!is_batched) return 1;
  // Batch rates may discount input and output differently.
  const plan::TokenCounts tokens{.input = step.estimate.tokens_in, .output = step.estimate.tokens_out};
  const Money standard_cost = price->second.calculate_cost(tokens);
  if (standard_cost == Money{}) return price->second.batch_factor;
  const Money batch_cost = price->second.calculate_cost(tokens, plan::ServiceTier::batch);
  return static_cast<double>(batch_cost.nanos) / static_cast<double>(standard_cost.nanos);
}

// The cost at p95 includes the fallback's attempts, so it takes the smaller of the two discounts.
void Estimator::apply_batch_discount(StepTotals& sum, const plan::Step& step) const {
  if (step.kind != plan::StepKind::model) return;
  const double factor = get_price_factor(step, step.product);
  const double last_factor = get_price_factor(step, step.product_for(step.policy.max_attempts()));
  sum.p50_cost = scale_cost(sum.p50_cost, factor);
  sum.p95_cost = scale_cost(sum.p95_cost, std::max(factor, last_factor));
}

Totals Estimator::totals(const Measurements& measured) const {
  Totals totals = sums_;
  totals.measured_items = measured.items;
  for (int index = 0; index < std::ssize(plan_.steps); ++index) {
    const plan::Step& step = plan_.steps[index];
    StepTotals& sum = totals.steps[index];
    if (step.set_scope && !left_out_.contains(index)) add_set_step(sum, index, measured);
    if (index < std::ssize(measured.steps)) {
      sum = project(sum, left_[index], measured.steps[index]);
      sum.share_asked = measured.steps[index].share_asked;
    }
    apply_batch_discount(sum, step);
    sum.has_shortcut = step.shortcut.has_value();
    if (!is_ordinary(plan_)) sum.is_unpriced = sum.calls > 0 && prices_.find_unpriced(step);
    totals.p50_cost += sum.p50_cost;
    totals.p95_cost += sum.p95_cost;
  }
  if (!is_ordinary(plan_)) add_durations(totals, measured);
  add_whole_duration(totals, measured);
  return totals;
}

// Forecasts the plan for an average item. A step that no item calls takes no time.
void Estimator::add_durations(Totals& totals, const Measurements& measured) const {
  plan::Plan average = plan_;
  for (std::size_t index = 0; index < average.steps.size(); ++index) {
    plan::Step& step = average.steps[index];
    const StepTotals& sum = totals.steps[index];
    if (sum.calls == 0) {
      step.estimate.p50 = step.estimate.p95 = Duration::zero();
      continue;
    }
    step.estimate.tokens_in = sum.input_tokens / sum.calls;
    if (sum.basis == Basis::measured) step.estimate.tokens_out = sum.output_tokens / sum.calls;
    if (const Speed* speed = find_speed(measured, index)) {
      step.estimate.p50 = speed->latency;
      step.estimate.p95.reset();
    }
    if (step.makes_calls())
      totals.call_seconds += seconds(attempt_durations(step, catalog_).p50) * static_cast<double>(sum.calls);
  }
  const Forecast whole = forecast(average, catalog_, prices_);
  totals.p50_duration = whole.p50_duration;
  totals.p95_duration = whole.p95_duration;
}

// The busiest servers decide it. It is left unknown unless the measured steps make nearly all the calls, and
// the few others are taken to be like them.
void Estimator::add_whole_duration(Totals& totals, const Measurements& measured) const {
  std::map<std::string_view, double> busy_seconds;
  double calls = 0;
  double timed_calls = 0;
  Duration startup{};
  for (std::size_t index = 0; index < totals.steps.size(); ++index) {
    const auto its_calls = static_cast<double>(totals.steps[index].calls);
    calls += its_calls;
    const Speed* speed = find_speed(measured, index);
    if (!speed || its_calls == 0) continue;
    timed_calls += its_calls;
    busy_seconds[speed->servers] += speed->turn_seconds * its_calls;
    totals.measured_calls_at_once = std::max(totals.measured_calls_at_once, speed->calls_at_once);
    if (const plan::Product* product = catalog_.find_product(plan_.steps[index].product))
      startup = std::max(startup, product->startup);
  }
  if (timed_calls == 0 || timed_calls < 0.95 * calls) return;
  double longest = 0;
  for (const auto& [servers, busy] : busy_seconds) longest = std::max(longest, busy);
  // Towards the end the servers run out of work, for about half of an item's time.
  const Duration working = from_seconds(longest * calls / timed_calls) + totals.p50_duration / 2;
  totals.duration = startup + std::max(working, totals.p50_duration);
}

}  // namespace otium::estimate
