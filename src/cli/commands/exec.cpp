#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/display.h"
#include "cli/exec/explain.h"
#include "cli/exec/local_workflow.h"
#include "cli/item_options.h"
#include "cli/quote/dry_run.h"
#include "cli/quote/prompt_advice.h"
#include "cli/sampling.h"
#include "cli/shortcuts.h"
#include "cli/terminal.h"
#include "engine/batches/direct_plan.h"
#include "estimate/estimator.h"

namespace otium::cli {
namespace {

// One `exec`, from the user's files to the results.
class Execution {
 public:
  explicit Execution(const Arguments& arguments) : arguments_(arguments) {}

  Result<> run() {
    const bool is_dry_run = arguments_.has("--dry-run");
    const bool explains = arguments_.has("--explain");
    if (is_dry_run && explains) return wrong_call("--explain calls nothing anyway, so leave out --dry-run");
    TRY(check_out_path(arguments_, arguments_.text("ITEMS")));
    limits_ = TRY(Limits::read(arguments_));
    const std::optional<Sampling> pilot = TRY(Sampling::of_pilot(arguments_));
    workflow_ = TRY(LocalWorkflow::load(arguments_, arguments_.text("WORKFLOW")));
    const plan::Plan& plan = *workflow_.plan;
    File items = TRY(File::open(arguments_.text("ITEMS")));
    if (pilot || !(is_dry_run || explains)) workflow_.tools = TRY(tool_urls_for(arguments_, plan));
    const tables::ConversionOptions options{.workflow = plan.name};
    Spool spool = TRY(read_items(arguments_, items.source(), items.name(), plan, options));

    if (explains) return explain_item(arguments_, workflow_, spool);
    TRY(advise_on_prompts(plan, spool, workflow_.assets, workflow_.config));
    if (pilot) TRY(run_pilot(*pilot, spool));
    if (pilot && !is_dry_run && plan.has_shortcuts())
      std::ranges::for_each(describe_likely_savings(to_json(TRY(estimate_from_state(spool)))), note);
    return is_dry_run ? dry_run(spool) : execute(spool);
  }

 private:
  // Items that fail are part of what a pilot measures, so only a limit stops it. It asks every row, so
  // that its answers are a fair sample.
  Result<> run_pilot(const Sampling& pilot, Spool& whole) const {
    Spool sample = TRY(pilot.draw(whole));
    Workspace workspace = TRY(workflow_.open_workspace(core::ShortcutMode::off));
    LimitWatch watch(limits_);
    const auto [id, report] = TRY(workflow_.run(workspace, sample, watch, limits_.max_cost));
    workflow_.print_summary(workspace, id, report);
    return watch.require_within_limits(report);
  }

  Result<> dry_run(Spool& spool) const {
    const estimate::Totals totals =
        TRY(workflow_.has_state() ? estimate_from_state(spool) : estimate_afresh(spool));
    return report_dry_run(arguments_,
                          to_json(totals)
                              .set("example_prices", workflow_.has_example_prices())
                              .set("prices", workflow_.serialize_prices()),
                          workflow_.config.pools.front().max_in_flight);
  }

  Result<estimate::Totals> estimate_from_state(Spool& spool) const {
    return TRY(workflow_.open_workspace()).estimate(spool);
  }

  // Without a workspace, since a dry run must not create the state folder.
  Result<estimate::Totals> estimate_afresh(Spool& spool) const {
    const plan::Catalog& catalog = workflow_.config.catalog;
    estimate::Estimator estimator(*workflow_.plan, workflow_.assets, catalog,
                                  catalog.prices(workflow_.window.name),
                                  engine::list_batch_products(workflow_.config, workflow_.window.length));
    const tables::ItemSource next = TRY(spool.items());
    while (const std::optional<tables::Item> item = TRY(next())) {
      if (item->problem.empty()) {
        estimator.add({item->input}, item->custom_id);
      } else {
        estimator.add_invalid_input();
      }
    }
    return estimator.totals();
  }

  Result<> execute(Spool& spool) const {
    Workspace workspace = TRY(workflow_.open_workspace());
    LimitWatch watch(limits_);
    const auto [id, report] = TRY(workflow_.run(workspace, spool, watch, limits_.max_cost));
    if (arguments_.has("--out") || !arguments_.has("--json")) {
      const Json set_run = TRY(workspace.set_run_json(id));
      TRY(deliver(arguments_, workspace.output(id), set_run, {&spool, workflow_.plan.get()}));
    }
    workflow_.print_summary(workspace, id, report);
    if (arguments_.has("--out")) print_summary_line("results", arguments_.text("--out"));
    if (arguments_.has("--json")) print_json(TRY(workspace.run_set_json(id)));
    return watch.judge(report);
  }

  const Arguments& arguments_;
  Limits limits_;
  LocalWorkflow workflow_;
};

Result<> execute_workflow(const Arguments& arguments) {
  prepare_process_for_engine();
  return Execution(arguments).run();
}

}  // namespace

Command exec_command() {
  return {"exec", "Run a workflow over a file of items, with no server",
          with_item_options(with_exec_options(
              {argument("WORKFLOW", "The workflow's file"), argument("ITEMS", items_help),
               option("--explain", "ID",
                      "Show that item's prompts, raw answers, verdicts and cost; call nothing"),
               flag("--json", "Print the run set as JSON; results then go only to --out")})),
          execute_workflow,
          "Ctrl-C keeps everything, and the same command resumes. After an edit to the workflow, the assets "
          "or some\n"
          "rows, only the requests that changed are sent. The exit status is 1 if any item failed, 3 at "
          "--max-cost\n"
          "and 4 at --give-up-after."};
}

}  // namespace otium::cli
