#include "wire/run.h"

#include <utility>

#include "core/output.h"
#include "wire/run_set.h"
#include "wire/values.h"

namespace otium::wire {
namespace {

Json describe_step(const service::StepView& view, const plan::Plan& plan, const PublicIds& ids) {
  const plan::Step& step = plan.steps[view.step];
  const bool ended = has_ended(view.status);
  const std::optional<service::Question>& question = view.question;
  Json described = Json::object({{"node_key", step.key},
                                 {"kind", name_of(step.kind)},
                                 {"status", name_of(view.status)},
                                 {"terminal_reason", ended ? Json(name_of(view.reason)) : Json()},
                                 {"disposition", ended ? Json(name_of(view.disposition)) : Json()},
                                 {"detail", view.detail},
                                 {"repeat", step.has_elements() ? Json(name_of(step.repeat)) : Json()},
                                 {"optional", step.is_optional},
                                 {"output", nullptr},
                                 {"left_out", core::describe_left_out(view.left_out)},
                                 {"source", view.reason == Reason::learned ? Json("learned") : Json()},
                                 {"request", question ? question->request : Json()},
                                 {"output_schema", question ? question->output_schema : std::nullopt},
                                 {"timeout_at", question ? Json(rfc3339(question->timeout_at)) : Json()},
                                 {"attempts", view.attempts},
                                 {"cost_usd", money_or_null(view.cost)},
                                 {"execution_seconds", seconds(view.execution)},
                                 {"started_at", time_or_null(view.started_at)},
                                 {"ended_at", time_or_null(view.ended_at)},
                                 {"inherited_from_run_id", id_or_null(ids, IdKind::run, view.inherited_from)},
                                 {"hold", view.hold ? describe_hold(*view.hold, plan) : Json()}});
  described.set("output", view.output);  // a braced list would copy it twice, and it may be large
  return described;
}

}  // namespace

Json describe_run(const service::RunView& run, const PublicIds& ids) {
  Json described = Json::object({{"id", ids.encode(IdKind::run, run.id)},
                                 {"object", "run"},
                                 {"run_set_id", ids.encode(IdKind::run_set, run.run_set)},
                                 {"source_run_id", id_or_null(ids, IdKind::run, run.source)},
                                 {"custom_id", text_or_null(run.custom_id)},
                                 {"workflow", run.pins.workflow},
                                 {"workflow_version", run.pins.workflow_version},
                                 {"asset_version", run.pins.asset_version},
                                 {"status", name_of(run.status)},
                                 {"outcome", outcome_or_null(run.outcome)},
                                 {"error", text_or_null(run.error)},
                                 {"input", nullptr},
                                 {"cost_usd", money_or_null(run.cost)},
                                 {"budget_consumed_seconds", seconds(run.budget_consumed)},
                                 {"parked_seconds", seconds(run.parked)},
                                 {"execution_seconds", seconds(run.execution)},
                                 {"created_at", rfc3339(run.created_at)},
                                 {"ended_at", time_or_null(run.ended_at)}});
  described.set("input", run.input);  // a braced list would copy it twice, and it may be large
  Json::Array nodes;
  for (const service::StepView& step : run.steps) nodes.push_back(describe_step(step, *run.plan, ids));
  described.set("nodes", std::move(nodes));
  return described;
}

}  // namespace otium::wire
