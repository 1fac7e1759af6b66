#include "estimate/projection.h"

#include <algorithm>
#include <cmath>

namespace otium::estimate {
namespace {

// What n trials never showed may still happen in 3/n of all, with 95% confidence.
constexpr double rule_of_three = 3;
constexpr double deviations_to_p95 = 1.645;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

Money nanos(double amount) { return {std::llround(std::clamp(amount, 0.0, 9e18))}; }

// The tasks that will turn out to be needed.
Work likely_work(const WorkLeft& left, const StepMeasurement& measured) {
  Work work = left.possible;
  if (measured.shows_frequency()) {
    work.tasks *= ratio(measured.needed.tasks, measured.expected.tasks);
    work.tokens *= ratio(measured.needed.tokens, measured.expected.tokens);
  }
  work += left.certain;
  work += {left.due, left.due * ratio(measured.answered.tokens, measured.answered.tasks)};
  return work;
}

// How far above its estimate the cost may be, as a share of it: both the measured items and the `tasks` to
// come are a sample.
double margin(const StepMeasurement& measured, double tasks) {
  const double cost = measured.used.cost();
  const double items = std::max(1.0, static_cast<double>(measured.decided));
  const double variance = std::max(0.0, ratio(measured.squared_costs, cost * cost) - 1 / items);
  return deviations_to_p95 * std::sqrt(variance * (1 + ratio(measured.answered.tasks, tasks))) +
         rule_of_three / items;
}

// For a step that is known to run only so often, but has no answers of its own.
StepTotals thin_out(StepTotals totals, double share, const StepMeasurement& measured) {
  const auto items = static_cast<double>(measured.decided);
  const double most = share + deviations_to_p95 * std::sqrt(share / items) + rule_of_three / items;
  for (std::int64_t* count : {&totals.calls, &totals.input_tokens, &totals.output_tokens})
    *count = std::llround(static_cast<double>(*count) * share);
  totals.p50_cost = nanos(static_cast<double>(totals.p50_cost.nanos) * share);
  totals.p95_cost =
      std::max(totals.p50_cost, nanos(static_cast<double>(totals.p95_cost.nanos) * std::min(most, 1.0)));
  return totals;
}

}  // namespace

StepTotals project(const StepTotals& unmeasured, const WorkLeft& left, const StepMeasurement& measured) {
  const Work work = likely_work(left, measured);
  if (!measured.has_answers()) {
    if (!measured.shows_frequency() || left.possible.tasks == 0) return unmeasured;
    return thin_out(unmeasured, ratio(work.tasks, static_cast<double>(unmeasured.calls)), measured);
  }
  const Consumption& used = measured.used;
  const double by_tasks = work.tasks / measured.answered.tasks;
  const double by_tokens = measured.answered.tokens > 0 ? work.tokens / measured.answered.tokens : by_tasks;
  const double cost = used.input_cost * by_tokens + used.output_cost * by_tasks;
  return {.key = unmeasured.key,
          .calls = std::llround(used.calls * by_tasks),
          .input_tokens = std::llround(used.input_tokens * by_tokens),
          .output_tokens = std::llround(used.output_tokens * by_tasks),
          .p50_cost = nanos(cost),
          .p95_cost = nanos(cost * (1 + margin(measured, work.tasks))),
          .basis = Basis::measured,
          .measured_answers = std::llround(used.calls)};
}

}  // namespace otium::estimate
