#include "service/views/run_orders.h"

#include <thread>

#include <fmt/core.h>

#include "service/ownership.h"
#include "service/views/runs.h"
#include "store/tables/orders.h"
#include "store/tables/run_queries.h"

namespace otium::service {
namespace {

// Longer than it takes for a dead replica's runs to pass to another.
constexpr Duration order_timeout = 30s;

Result<> await_order(const Context& context, Id order) {
  context.wake_engine();
  Duration pause = 500us;
  for (Duration waited{}; waited < order_timeout; waited += pause) {
    pause = std::min<Duration>(pause * 3 / 2, 100ms);
    std::this_thread::sleep_for(pause);
    if (!TRY(context.database.read([&](store::Sql& sql) { return store::is_order_pending(sql, order); })))
      return {};
  }
  return fail(Fault::unavailable, "engine_busy",
              "The request is stored but has not been carried out yet. It is safe to send again.");
}

Failure rejected_output(const plan::Verdicts& verdicts) {
  Json::Array listed;
  for (const plan::Verdict& verdict : verdicts) listed.push_back(verdict.to_json());
  const plan::Verdict& first = verdicts.front();
  return Failure({.fault = Fault::unprocessable,
                  .code = "invalid_output",
                  .message = fmt::format("The output is rejected{}{}: expected {}. The step stays parked.",
                                         first.pointer.empty() ? "" : " at ", first.pointer, first.expected),
                  .param = "output",
                  .details = Json::object({{"verdicts", std::move(listed)}})});
}

// For a step that is not parked: succeeds if `output` is what ended it, and else says why it cannot be
// resumed.
Result<> check_answered_with(const RunStep& found, const Json& output) {
  const plan::Step& step = found.set.terms.step(found.step);
  const StepResult& result = found.stored.run.result(found.step);
  if (step.kind != plan::StepKind::external) {
    return fail(Fault::conflict, "not_parked", fmt::format("`{}` is not an external step.", step.key));
  }
  if (result.status == StepStatus::succeeded) {
    if (result.output == output) return {};
    return fail(Fault::conflict, "already_resumed",
                fmt::format("`{}` was already resumed with another output.", step.key));
  }
  if (!has_ended(result.status))
    return fail(Fault::conflict, "not_parked", fmt::format("`{}` has not parked yet.", step.key));
  return fail(Fault::conflict, "not_parked",
              fmt::format("`{}` has ended: {}.", step.key, name_of(result.reason)));
}

}  // namespace

Result<RunView> cancel_run(const Context& context, Id account, Id run) {
  const auto order = TRY(context.database.write([&](store::Sql& sql) -> Result<std::optional<Id>> {
    if (TRY(find_own_set_of_run(sql, account, run)).ended_at) return std::nullopt;
    const std::optional<core::StatusAndOutcome> status = store::find_run_status(sql, run);
    if (status && has_ended(status->first)) return std::nullopt;
    return store::order_cancel(sql, run);
  }));
  if (order) TRY(await_order(context, *order));
  return get_run(context, account, run);
}

Result<RunView> resume_step(const Context& context, Id account, Id run, std::string_view node_key,
                            Json output) {
  const auto read_step = [&] {
    return context.database.read(
        [&](store::Sql& sql) { return open_run_step(context, sql, account, run, node_key); });
  };
  RunStep found = TRY(read_step());
  const core::Terms& terms = found.set.terms;
  const auto judged =
      plan::judge_value(terms.step(found.step), found.stored.run.scope(terms, {found.step}), output);
  if (judged) output = *judged;

  if (found.stored.run.result(found.step).status == StepStatus::parked) {
    if (!judged) return rejected_output(judged.error());
    const Id order = TRY(context.database.write(
        [&](store::Sql& sql) { return store::order_resume(sql, found.set.key, run, found.step, output); }));
    TRY(await_order(context, order));
    found = TRY(read_step());
  }
  TRY(check_answered_with(found, output));
  return get_run(context, account, run);
}

}  // namespace otium::service
