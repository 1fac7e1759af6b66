#include "wire/run_set.h"

#include <utility>

#include "service/reuse/model_changes.h"
#include "wire/prices.h"
#include "wire/values.h"

namespace otium::wire {
namespace {

void add_count(Json& counts, std::string_view status, std::int64_t runs) {
  if (runs != 0) counts.set(status, counts[status].integer().value_or(0) + runs);
}

Json count_left_out(const plan::Step& step, const service::StepProgress& progress) {
  Json::Array groups;
  for (const store::StepCount& count : progress.settled) {
    if (step.leaves_out_failures && count.status == StepStatus::failed && count.elements > 0)
      groups.push_back(Json::object({{"reason", name_of(count.reason)}, {"elements", count.elements}}));
  }
  return groups;
}

Json describe_step_totals(const plan::Plan& plan, const plan::Step& step,
                          const service::StepProgress& progress, bool is_unpriced) {
  Json counts = Json::object();
  add_count(counts, name_of(StepStatus::pending), progress.pending);
  add_count(counts, name_of(StepStatus::ready), progress.ready);
  add_count(counts, name_of(StepStatus::running), progress.running);
  Json::Array reasons;
  for (const store::StepCount& count : progress.settled) {
    add_count(counts, name_of(count.status), count.runs);
    if (count.runs == 0 || count.status <= StepStatus::succeeded) continue;
    reasons.push_back(Json::object(
        {{"status", name_of(count.status)}, {"reason", name_of(count.reason)}, {"runs", count.runs}}));
  }
  Json::Array upstream;
  for (const int index : step.upstream) upstream.emplace_back(plan.steps[index].key);
  for (const int index : step.gathers) upstream.emplace_back(plan.steps[index].key);
  const store::Purchases bought = progress.bought();
  return Json::object(
      {{"node_key", step.key},
       {"kind", name_of(step.kind)},
       {"repeat", step.has_elements() ? Json(name_of(step.repeat)) : Json()},
       {"optional", step.is_optional},
       {"scope", step.set_scope ? "set" : "item"},
       {"upstream", std::move(upstream)},
       {"counts", std::move(counts)},
       {"reasons", std::move(reasons)},
       {"left_out", count_left_out(step, progress)},
       {"inherited", progress.inherited()},
       {"attempts", bought.attempts},
       {"input_tokens", bought.usage.input_tokens},
       {"cached_tokens", bought.usage.cached_tokens},
       {"output_tokens", bought.usage.output_tokens},
       {"cost_usd", plan::serialize_cost(bought.cost, is_unpriced)},
       {"reused", progress.savings().reused},
       {"saved_usd", plan::serialize_cost(progress.savings().saved, is_unpriced)},
       {"shortcut", progress.shortcut ? describe_shortcut(*progress.shortcut, is_unpriced) : Json()}});
}

Json describe_successors(const service::RunSetView& set, const PublicIds& ids) {
  Json::Array successors;
  for (const store::RunSet& later : set.successors) {
    successors.push_back(Json::object({{"id", ids.encode(IdKind::run_set, later.id)},
                                       {"kind", later.is_continuation() ? "continue" : "rerun"}}));
  }
  return successors;
}

Json serialize_warnings(const service::RunSetView& set) {
  Json::Array warnings;
  for (const store::ModelChange& change : set.model_conflicts) {
    const std::string message =
        "The run set has answers of two models: " + service::format_model_change(change) +
        ". A rerun requests those of the previous model again.";
    warnings.push_back(Json::object({{"code", "model_changed"}, {"message", message}}));
  }
  return warnings;
}

Json describe_set_run(const service::RunSetView& set, const PublicIds& ids) {
  if (!set.set_run) return {};
  const auto [status, outcome] = *set.set_run;
  return Json::object({{"id", ids.encode(IdKind::run, set.row.set_run())},
                       {"status", name_of(status)},
                       {"outcome", outcome_or_null(outcome)}});
}

}  // namespace

Json describe_run_set(const service::RunSetView& set, const PublicIds& ids) {
  const store::RunSet& row = set.row;
  const plan::Plan& plan = *set.plan;
  const service::SetProgress& progress = set.progress;

  Json counts = Json::object();
  for (const auto& [status, runs] : progress.runs.runs) add_count(counts, name_of(status.first), runs);
  Json::Array holds;
  for (const service::Hold& hold : progress.holds) holds.push_back(describe_hold(hold, plan));
  Json::Array nodes;
  for (std::size_t step = 0; step < plan.steps.size(); ++step)
    nodes.push_back(describe_step_totals(plan, plan.steps[step], progress.steps[step],
                                         row.prices.find_unpriced(plan.steps[step])));
  const bool is_unpriced = row.prices.find_unpriced(plan.steps) != nullptr;
  const std::int64_t completed = progress.runs.with(core::RunStatus::succeeded);
  return Json::object(
      {{"id", ids.encode(IdKind::run_set, row.id)},
       {"object", "run_set"},
       {"batch_id", row.input_file ? Json(ids.encode(IdKind::batch, row.id)) : Json()},
       {"filename", set.filename},
       {"source_run_set_id", id_or_null(ids, IdKind::run_set, row.source)},
       {"successors", describe_successors(set, ids)},
       {"workflow", set.pins.workflow},
       {"workflow_version", set.pins.workflow_version},
       {"asset_bundle", set.pins.asset_bundle},
       {"asset_version", set.pins.asset_version},
       {"table", set.table.is_null()
                     ? Json()
                     : Json::object({{"name", set.table["name"]}, {"columns", set.table["columns"]}})},
       {"has_result", plan.result != nullptr},
       {"status", name_of(row.status)},
       {"outcome", outcome_or_null(row.outcome)},
       {"error", text_or_null(set.error)},
       {"total", row.total},
       {"completed", completed},
       {"failed", progress.runs.ended() - completed},
       {"counts", std::move(counts)},
       {"holds", std::move(holds)},
       {"cost_usd", plan::serialize_cost(progress.bought().cost, is_unpriced)},
       {"prices", serialize_plan_prices(plan, row.prices)},
       {"reused", progress.savings().reused},
       {"saved_usd", plan::serialize_cost(progress.savings().saved, is_unpriced)},
       {"provider_batch_saved_usd", plan::serialize_cost(set.provider_batches.saved, is_unpriced)},
       {"provider_batch_direct_calls", set.provider_batches.direct_calls},
       {"provider_batch_extra_cost_usd", plan::serialize_cost(set.provider_batches.extra_cost, is_unpriced)},
       {"warnings", serialize_warnings(set)},
       {"max_cost_usd", row.max_cost ? row.max_cost->to_json() : Json()},
       {"added_output_limit", row.added_output_limit > 0 ? Json(row.added_output_limit) : Json()},
       {"completion_window", row.completion_window},
       {"execution_budget_seconds", seconds(row.expires_at - row.created_at)},
       {"created_at", rfc3339(row.created_at)},
       {"expires_at", rfc3339(row.expires_at)},
       {"cancelled_at", time_or_null(row.cancelled_at)},
       {"ended_at", time_or_null(row.ended_at)},
       {"content_purged_at", time_or_null(row.content_deleted_at)},
       {"set_run", describe_set_run(set, ids)},
       {"nodes", std::move(nodes)}});
}

Json describe_hold(const service::Hold& hold, const plan::Plan& plan) {
  return Json::object({{"node_key", hold.step ? Json(plan.steps[*hold.step].key) : Json()},
                       {"reason", hold.reason},
                       {"runs", hold.runs},
                       {"latest_start", time_or_null(hold.latest_start)},
                       {"detail", hold.detail},
                       {"needed_usd", money_or_null(hold.needed)}});
}

Json describe_shortcut(const service::ShortcutView& shortcut, bool is_unpriced) {
  return Json::object(
      {{"asked", shortcut.asked},
       {"learned", shortcut.learned},
       {"audited", shortcut.audited},
       {"disagreed", shortcut.disagreed},
       {"agreement_at_least", shortcut.agreement_at_least},
       {"confidence", shortcut.confidence},
       {"saved_usd", plan::serialize_cost(shortcut.saved, is_unpriced)},
       {"rare_labels", Json::Array(shortcut.rare_labels.begin(), shortcut.rare_labels.end())}});
}

Json describe_rejections(const std::vector<service::StepRejections>& steps) {
  Json::Array nodes;
  for (const service::StepRejections& step : steps) {
    Json::Array answers;
    for (const auto& [text, count, custom_id] : step.commonest)
      answers.push_back(Json::object({{"text", text}, {"count", count}, {"custom_id", custom_id}}));
    nodes.push_back(Json::object({{"node_key", step.key},
                                  {"runs", step.runs},
                                  {"examined", step.examined},
                                  {"truncated", step.truncated},
                                  {"lenient_would_accept", step.lenient},
                                  {"can_constrain", step.can_constrain},
                                  {"can_repair", step.can_repair},
                                  {"answers", std::move(answers)}}));
  }
  return Json::object({{"nodes", std::move(nodes)}});
}

}  // namespace otium::wire
