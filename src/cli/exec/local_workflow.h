#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/documents.h"
#include "cli/exec/options.h"
#include "cli/exec/workspace.h"
#include "cli/limits.h"

namespace otium::cli {

// To be called before this process opens a workspace.
void prepare_process_for_engine();

// A workflow's file, with all that the options say about how to run it in this process.
struct LocalWorkflow {
  struct Outcome {
    Id run_set = 0;
    RunSetReport report;
  };

  config::Config config;
  plan::Window window;
  Document document;
  std::shared_ptr<const plan::Plan> plan;
  expr::Assets assets;
  std::string folder;
  ModelChangeAction on_model_change = ModelChangeAction::stop;
  ToolUrls tools;  // `load` leaves it empty, since only a command that makes calls needs them

  // Prints the workflow's findings.
  static Result<LocalWorkflow> load(const Arguments& arguments, const std::string& path);

  // The same workflow on the models that `arguments` select. Prints the findings that depend on them.
  Result<LocalWorkflow> with_models(const Arguments& arguments) const;

  bool is_simulated() const;
  Json serialize_prices() const;  // of the products that the plan may call
  bool has_example_prices() const;
  bool has_state() const;
  Result<Workspace> open_workspace(core::ShortcutMode shortcut_mode = core::ShortcutMode::usual) const;

  // Shows progress until the items have ended, or a limit has stopped them. A workspace runs only once.
  Result<Outcome> run(Workspace& workspace, Spool& spool, LimitWatch& watch,
                      std::optional<Money> max_cost) const;
  void print_summary(const Workspace& workspace, Id run_set, const RunSetReport& report) const;
};

}  // namespace otium::cli
