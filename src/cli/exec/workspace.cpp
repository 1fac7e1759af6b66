#include "cli/exec/workspace.h"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "base/log.h"
#include "cli/display.h"
#include "cli/exec/old_history.h"
#include "cli/terminal.h"
#include "compiler/asset_bundle.h"
#include "engine/spending/answerers.h"
#include "service/admin/assets.h"
#include "service/admin/tools.h"
#include "service/admin/workflows.h"
#include "service/reuse/disposable_sets.h"
#include "service/reuse/model_changes.h"
#include "service/views/export.h"
#include "service/views/run_sets.h"
#include "service/views/runs.h"
#include "tables/read_ahead.h"
#include "wire/run.h"
#include "wire/run_set.h"

namespace otium::cli {
namespace {

bool was_cut_short(const RunSetReport& report) {
  const auto ended_as = [&](core::RunStatus ending) {
    return report.status == ending || report.with(ending) > 0;
  };
  return ended_as(core::RunStatus::cancelled) || ended_as(core::RunStatus::expired);
}

const service::Hold* provider_batch_of(const service::RunSetView& set) {
  const auto hold = std::ranges::find(set.progress.holds, "provider_batch", &service::Hold::reason);
  return hold == set.progress.holds.end() ? nullptr : &*hold;
}

// A run set that has ended would report its answers at the prices that it pinned, and a live one would count
// those of a model that was unpriced as free. Otherwise a live one resumes at the new prices.
bool has_outdated_prices(const service::RunSetView& set, const plan::Catalog& catalog) {
  const store::RunSet& row = set.row;
  const bool is_replaceable =
      row.ended_at || (row.prices.find_unpriced(set.plan->steps) && !provider_batch_of(set));
  return is_replaceable && row.prices != catalog.prices(row.completion_window);
}

// Whether the last command's run set will do for the same job again. A bad row stays bad, and a prompt whose
// every answer was rejected would be rejected again, but any other failure may pass.
bool can_be_kept(const service::RunSetView& last) {
  const RunSetReport report = report_on(last);
  const auto may_pass = [](const FailureGroup& group) {
    return group.reason != name_of(Reason::invalid_output);
  };
  const store::RunSet& row = last.row;
  if (row.cancelled_at || was_cut_short(report) || std::ranges::any_of(report.failures, may_pass))
    return false;
  if (row.ended_at) return !std::ranges::contains(last.plan->steps, plan::Reuse::never, &plan::Step::reuse);
  // One that has used half of its window is replaced, so that it does not expire on the way. But that would
  // cancel its provider batches, which know how long they may wait.
  if (const service::Hold* hold = provider_batch_of(last); hold && hold->latest_start > system_now())
    return true;
  return row.expires_at - system_now() >= (row.expires_at - row.created_at) / 2;
}

// Adds what this command was billed in a run set that it has replaced. Those answers are no saving.
void add_replaced_purchases(RunSetReport& report, const RunSetReport& replaced) {
  report.cost += replaced.cost;
  report.answers += replaced.answers;
  report.tokens.input_tokens += replaced.tokens.input_tokens;
  report.tokens.cached_tokens += replaced.tokens.cached_tokens;
  report.tokens.output_tokens += replaced.tokens.output_tokens;
  report.provider_batches.direct_calls += replaced.provider_batches.direct_calls;
  report.provider_batches.extra_cost += replaced.provider_batches.extra_cost;
  report.reused -= std::min(report.reused, replaced.answers);
  report.saved -= std::min(report.saved, replaced.cost);
}

}  // namespace

Result<Workspace> Workspace::open(const std::string& folder, config::Config config,
                                  ModelChangeAction on_model_change) {
  config.data_dir = folder + "/store";
  config.database.clear();
  config.retention = 100 * 365 * 24h;  // the folder is its owner's to remove
  config.stops_on_model_change = true;
  auto instance = service::Instance::open(std::move(config));
  if (!instance && instance.error().code == "data_dir_in_use") {
    instance.error().message = fmt::format(
        "another `otiumctl exec` is using {}; wait for it, or name another folder with --state", folder);
  }
  if (!instance) return Failure(instance.error());
  TRY(adopt_old_answers((*instance)->context(), (*instance)->first_account(),
                        folder + "/store/history.json"));
  return Workspace(*std::move(instance), on_model_change);
}

Result<> Workspace::publish(std::shared_ptr<const plan::Plan> plan, std::string_view document,
                            const expr::Assets& assets, const plan::Window& window,
                            core::ShortcutMode shortcut_mode) {
  plan_ = std::move(plan);
  TRY(service::publish_workflow(context(), account(), document));
  if (!plan_->assets.empty()) TRY(service::publish_assets(context(), account(), plan_->asset_bundle, assets));
  request_ = {.workflow = plan_->name,
              .completion_window = window.name,
              .reuse = true,
              .is_disposable = true,
              .requires_latest_model = on_model_change_ == ModelChangeAction::redo};
  content_ =
      to_hex(sha256(Json::array({plan_->digest, compiler::assets_to_json(assets), window.name}).dump()));
  if (plan_->has_shortcuts()) {
    request_.shortcut_mode = shortcut_mode;
    content_ += std::to_string(static_cast<int>(shortcut_mode));
  }
  return {};
}

Result<> Workspace::register_tool(const std::string& name, const std::string& url) {
  for (const store::ToolRecord& tool : TRY(service::list_tools(context(), account()))) {
    if (tool.name != name) continue;
    TRY(service::update_tool(context(), account(), tool.id, {.url = url}));
    return {};
  }
  const store::ToolRecord created =
      TRY(service::create_tool(context(), account(), {.name = name, .url = url}));
  note(fmt::format("calls to {} are signed with {}, which is shown only once", name,
                   created.destination.secret));
  return {};
}

Result<std::string> Workspace::digest_of_answerers() const {
  const std::vector<store::ToolRecord> tools = TRY(service::list_tools(context(), account()));
  return engine::digest_of_answerers(engine::present_answerers(context().config, tools), *plan_);
}

Result<std::string> Workspace::make_request_key(const Spool& spool) const {
  const std::string answerers = TRY(digest_of_answerers());
  return fmt::format("exec:{}:{}:{:x}", answerers, content_, spool.report.digest);
}

Result<bool> Workspace::can_resume(const service::RunSetView& last) const {
  if (!can_be_kept(last) || has_outdated_prices(last, context().config.catalog)) return false;
  if (on_model_change_ == ModelChangeAction::redo && !last.model_conflicts.empty()) return false;
  return !TRY(service::has_superseded_model(context(), last.row.id));
}

Result<Id> Workspace::start(Spool& spool, std::optional<Money> max_cost) {
  if (on_model_change_ == ModelChangeAction::redo)
    TRY(service::supersede_previous_models(context(), account()));
  const std::string answerers = "exec:" + TRY(digest_of_answerers());
  service::ItemsRequest request = request_;
  request.request_key = TRY(make_request_key(spool));
  request.max_cost = max_cost;

  const std::vector<store::RunSet> earlier = TRY(service::list_undiscarded_sets(context(), account()));
  if (!earlier.empty() && earlier.front().request_key == request.request_key) {
    const service::RunSetView last = TRY(run_set(earlier.front().id));
    if (TRY(can_resume(last))) return resume(last, max_cost);
    if (!last.row.ended_at || was_cut_short(report_on(last))) request.first_set = last.row.first_set();
  }
  TRY(start_engine(earlier));
  earlier_cost_ = TRY(service::cost_of_all_run_sets(context(), account()));
  for (const store::RunSet& set : earlier) TRY(service::discard_run_set(context(), set));

  const service::Submission submission = TRY(service::submit_items(
      context(), account(), request, [&] { return spool.items().transform(tables::read_ahead); }));
  if (submission.reused_steps > 0) {
    note(fmt::format("{} carried over from earlier runs, free; at most {} to run",
                     counted(submission.reused_steps, "step"), format_count(submission.open_steps)));
  } else if (!earlier.empty() && !earlier.front().request_key.value_or(answerers).starts_with(answerers)) {
    note("the last command asked another model or tool, so its answers are not reused");
  }
  return submission.run_set;
}

Result<Id> Workspace::restart(Id id, Spool& spool, std::optional<Money> max_cost) {
  TRY(start_engine({TRY(run_set(id)).row}));
  RunSetReport billed = report_on(TRY(run_set(id)));
  leave_out_earlier_purchases(billed, std::exchange(before_, {}));
  add_replaced_purchases(replaced_, billed);
  if (max_cost) max_cost = std::max(*max_cost - replaced_.cost, Money{});
  return start(spool, max_cost);
}

Result<Id> Workspace::resume(const service::RunSetView& last, std::optional<Money> max_cost) {
  before_ = report_on(last);
  earlier_cost_ = TRY(service::cost_of_all_run_sets(context(), account()));
  note(before_.is_running()
           ? fmt::format("resuming: {} of {} had ended", format_count(before_.ended()),
                         counted(before_.total, "item"))
           : "nothing has changed, so these are the earlier results and nothing more is spent");
  TRY(service::allow_spending(context(), last.row, max_cost));
  TRY(start_engine({}));
  return last.row.id;
}

// What an interrupted command left unfinished must not be paid for, so it is cancelled before the engine
// starts. What a provider's batches had finished is collected before it ends, and so can be reused.
Result<> Workspace::start_engine(const std::vector<store::RunSet>& abandoned) {
  for (const store::RunSet& set : abandoned) {
    if (provider_batch_of(TRY(run_set(set.id))))
      note(
          "collecting what the provider has finished of the last command's batches; this can take ten "
          "minutes");
    TRY(cancel(set.id));
  }
  if (!started_at_) {
    started_at_ = system_now();
    instance_->start();
  }
  for (const store::RunSet& set : abandoned) {
    while (!TRY(run_set(set.id)).row.ended_at) {
      TRY(instance_->health());
      TRY(check_provider_batches(TRY(run_set(set.id))));
      std::this_thread::sleep_for(20ms);
    }
  }
  return {};
}

Result<> Workspace::cancel(Id id) {
  TRY(service::cancel_run_set(context(), account(), id));
  return {};
}

Result<estimate::Totals> Workspace::estimate(Spool& spool) const {
  service::ItemsRequest request = request_;
  const std::vector<store::RunSet> earlier = TRY(service::list_undiscarded_sets(context(), account()));
  if (!earlier.empty() && earlier.front().request_key == TRY(make_request_key(spool))) {
    const service::RunSetView last = TRY(run_set(earlier.front().id));
    request.has_set_step_answers = last.row.ended_at && TRY(can_resume(last));
  }
  return service::estimate_items(context(), account(), request, [&] { return spool.items(); });
}

Result<std::optional<service::ReplayedItem>> Workspace::replay(Spool& spool,
                                                               std::string_view custom_id) const {
  return service::replay_item(context(), account(), request_, [&] { return spool.items(); }, custom_id);
}

Result<std::map<std::string, std::string>> Workspace::last_results_of(std::string_view custom_id) const {
  std::map<std::string, std::string> results;
  const std::vector<store::RunSet> sets = TRY(service::list_undiscarded_sets(context(), account()));
  if (sets.empty()) return results;
  const auto runs =
      TRY(service::list_runs(context(), account(), sets.front().id, {.custom_id = custom_id}, {.limit = 1}));
  for (const service::RunView& run : runs.rows) {
    for (const service::StepView& step : run.steps) {
      const std::string& key = run.plan->steps[step.step].key;
      if (step.status == StepStatus::failed)
        results[key] = fmt::format("it failed with {}: {}", name_of(step.reason), step.detail.value_or(""));
      if (step.reason == Reason::learned) results[key] = "its shortcut learned " + as_brief(step.output);
    }
  }
  return results;
}

// An error from before this command may have been resolved, so it counts only once it has recurred.
Result<> Workspace::check_provider_batches(const service::RunSetView& set) const {
  const service::Hold* hold = provider_batch_of(set);
  if (!hold || !hold->blocked_at || hold->blocked_at < started_at_) return {};
  return fail(
      Fault::invalid, "provider_batch_blocked",
      fmt::format("a provider batch cannot proceed: {}. The same command resumes", hold->blocking_error));
}

// The engine sends no new call during a conflict. Those in flight are awaited, because they are billed.
Result<> Workspace::check_models(const service::RunSetView& set) const {
  if (set.model_conflicts.empty()) return {};
  const std::string change = service::format_model_change(set.model_conflicts.front());
  if (on_model_change_ == ModelChangeAction::keep) {
    log::warn("the results have answers of both models", {{"cause", change}});
    return service::accept_models(context(), account(), set.row.id);
  }
  if (!set.row.ended_at && instance_->statistics().calls_in_flight > 0) return {};
  Failure failure =
      fail(Fault::conflict, std::string(model_changed),
           fmt::format("{}, so the job stopped before mixing their answers. Every answer is stored. Use "
                       "--on-model-change keep to accept both, or --on-model-change redo to request the "
                       "previous model's answers again",
                       change));
  failure.error().details.set("change", change);
  return failure;
}

Result<RunSetReport> Workspace::report(Id id) const {
  const service::RunSetView set = TRY(run_set(id));
  TRY(check_provider_batches(set));
  TRY(check_models(set));
  RunSetReport found = report_on(set);
  if (const auto wrong = instance_->misconfiguration(); wrong && found.is_running()) {
    return fail(Fault::invalid, "backend_misconfigured", wrong->cause);
  }
  leave_out_earlier_purchases(found, before_);
  add_replaced_purchases(found, replaced_);
  found.earlier_cost = earlier_cost_ - replaced_.cost;
  if (const Result<> health = instance_->health(); !health) found.error = health.error().message;
  return found;
}

Result<Json> Workspace::run_set_json(Id id) const {
  return wire::describe_run_set(TRY(run_set(id)), context().vault.ids());
}

Result<Json> Workspace::set_run_json(Id id) const {
  if (!TRY(run_set(id)).set_run) return Json();
  return wire::describe_run(TRY(service::get_set_run(context(), account(), id)), context().vault.ids());
}

Result<Json> Workspace::rejections_json(Id id) const {
  return wire::describe_rejections(TRY(service::list_rejections(context(), account(), id)));
}

OutputSource Workspace::output(Id id) const {
  return [this, id](const tables::ByteSink& sink) -> Result<> {
    const service::Lines lines = TRY(service::export_output(context(), account(), id));
    while (true) {
      const std::string piece = TRY(lines());
      if (piece.empty()) return {};
      TRY(sink(piece));
    }
  };
}

Result<std::string> Workspace::example_of_failure(Id id, std::string_view step,
                                                  std::string_view reason) const {
  const auto runs =
      TRY(service::list_runs(context(), account(), id, {.node_key = step, .reason = reason}, {.limit = 1}));
  if (runs.rows.empty()) return "";
  const service::RunView& run = runs.rows.front();
  for (const service::StepView& view : run.steps) {
    const std::string detail = view.detail.value_or("");
    if (run.plan->steps[view.step].key == step && !detail.empty())
      return fmt::format("item {}: {}", run.custom_id, detail);
  }
  return "item " + run.custom_id;
}

}  // namespace otium::cli
