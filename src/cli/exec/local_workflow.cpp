#include "cli/exec/local_workflow.h"

#include <algorithm>
#include <csignal>
#include <filesystem>

#include <fmt/core.h>

#include "cli/engine_warnings.h"
#include "cli/item_options.h"
#include "cli/price_summary.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "compiler/compiler.h"
#include "wire/prices.h"

namespace otium::cli {
namespace {

// Bounds the cost of `--on-model-change redo` on a backend that alternates between models.
constexpr int max_restarts = 2;

Result<ModelChangeAction> read_model_change_action(const Arguments& arguments) {
  if (!arguments.has("--on-model-change")) return ModelChangeAction::stop;
  const std::string action = arguments.text("--on-model-change");
  if (action == "keep") return ModelChangeAction::keep;
  if (action == "redo") return ModelChangeAction::redo;
  return wrong_call(fmt::format("--on-model-change must be keep or redo, not \"{}\"", action));
}

Result<LocalWorkflow::Outcome> run_until_ended(const LocalWorkflow& workflow, Workspace& workspace,
                                               Spool& spool, LimitWatch& watch,
                                               std::optional<Money> max_cost) {
  Id id = TRY(workspace.start(spool, max_cost));
  const auto poll = [&] {
    return watch.check(workspace.report(id), system_now(), [&] { return workspace.cancel(id); });
  };
  for (int restart_count = 0;; ++restart_count) {
    Result<RunSetReport> report =
        follow(poll, fmt::format("Everything is kept in {}, and the same command resumes.", workflow.folder));
    if (report) return LocalWorkflow::Outcome{id, *std::move(report)};
    const bool restarts =
        report.error().code == model_changed && workflow.on_model_change == ModelChangeAction::redo;
    if (!restarts || restart_count == max_restarts) return Failure(std::move(report.error()));
    note(fmt::format("{}; requesting the previous model's answers again",
                     report.error().details["change"].text()));
    id = TRY(workspace.restart(id, spool, max_cost));
  }
}

}  // namespace

void prepare_process_for_engine() {
  capture_engine_warnings();
  // A closed socket or a file size limit is an error to report, and no reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

Result<LocalWorkflow> LocalWorkflow::load(const Arguments& arguments, const std::string& path) {
  LocalWorkflow workflow;
  workflow.on_model_change = TRY(read_model_change_action(arguments));
  workflow.config = TRY(config_for(arguments));
  workflow.window = TRY(find_window(arguments, workflow.config.catalog));
  workflow.document = TRY(read_document(path));
  workflow.plan = TRY(compile_and_report(workflow.document, workflow.config.catalog));
  TRY(check_models(arguments, workflow.config, *workflow.plan, workflow.window));
  workflow.assets = TRY(assets_for(arguments, *workflow.plan));
  workflow.folder = arguments.text("--state", ".otium/" + workflow.plan->name);
  return workflow;
}

Result<LocalWorkflow> LocalWorkflow::with_models(const Arguments& arguments) const {
  LocalWorkflow variant = *this;
  variant.config = TRY(config_for(arguments));
  TRY(check_models(arguments, variant.config, *plan, window));
  Json::Array warnings;
  for (const compiler::Finding& finding :
       compiler::compile(document.text, &variant.config.catalog).findings) {
    if (finding.code == "same_model") warnings.push_back(finding.to_json());
  }
  print_findings(warnings, document);
  return variant;
}

Json LocalWorkflow::serialize_prices() const {
  return wire::serialize_plan_prices(*plan, config.catalog.prices(window.name));
}

bool LocalWorkflow::has_example_prices() const { return cli::has_example_prices(serialize_prices()); }

bool LocalWorkflow::is_simulated() const {
  return std::ranges::any_of(config.pools, &config::Pool::is_simulated);
}

bool LocalWorkflow::has_state() const {
  std::error_code ignored;
  return std::filesystem::exists(folder, ignored);
}

Result<Workspace> LocalWorkflow::open_workspace(core::ShortcutMode shortcut_mode) const {
  Workspace workspace = TRY(Workspace::open(folder, config, on_model_change));
  TRY(workspace.publish(plan, document.text, assets, window, shortcut_mode));
  for (const auto& [name, url] : tools) TRY(workspace.register_tool(name, url));
  return workspace;
}

Result<LocalWorkflow::Outcome> LocalWorkflow::run(Workspace& workspace, Spool& spool, LimitWatch& watch,
                                                  std::optional<Money> max_cost) const {
  if (is_simulated()) warn("the backend is simulated: its answers are placeholders");
  Result<Outcome> outcome = run_until_ended(*this, workspace, spool, watch, max_cost);
  print_engine_warnings(outcome ? "" : outcome.error().message);
  return outcome;
}

void LocalWorkflow::print_summary(const Workspace& workspace, Id run_set, const RunSetReport& report) const {
  const auto example = [&](const FailureGroup& group) {
    return workspace.example_of_failure(run_set, group.step, group.reason).value_or("");
  };
  cli::print_summary(report, example, workspace.rejections_json(run_set).value_or(Json()));
}

}  // namespace otium::cli
