#pragma once

#include <map>
#include <memory>
#include <string>

#include "cli/file.h"
#include "cli/results.h"
#include "cli/run_set_report.h"
#include "expr/assets.h"
#include "service/host/instance.h"
#include "service/submit/items.h"

namespace otium::cli {

// What follows when a run set has answers of two models for one requested name.
enum class ModelChangeAction : std::uint8_t { stop, keep, redo };

// The code of the error with which `Workspace::report` stops a job for that.
inline constexpr std::string_view model_changed = "model_changed";

// The state folder of `exec`, with the engine that works on it. One process holds it at a time.
class Workspace {
 public:
  static Result<Workspace> open(const std::string& folder, config::Config config,
                                ModelChangeAction on_model_change);

  // Stores the workflow and its assets, which the calls below then use.
  Result<> publish(std::shared_ptr<const plan::Plan> plan, std::string_view document,
                   const expr::Assets& assets, const plan::Window& window, core::ShortcutMode shortcut_mode);
  Result<> register_tool(const std::string& name, const std::string& url);

  // Sets the engine going on the items, and gives their run set: the last command's, if that was the same job
  // and needs nothing tried again, or else a new one, which reuses every answer that it can. Says which on
  // standard error. From here on it spends at most `max_cost`.
  Result<Id> start(Spool& spool, std::optional<Money> max_cost);
  // After `model_changed`, replaces the run set by one that requests the previous model's answers again.
  // `max_cost` also covers what this command has already spent.
  Result<Id> restart(Id id, Spool& spool, std::optional<Money> max_cost);
  Result<> cancel(Id id);

  // What `start` would have left to buy.
  Result<estimate::Totals> estimate(Spool& spool) const;
  // What is stored for the item with this id. Nullopt when there is no such item.
  Result<std::optional<service::ReplayedItem>> replay(Spool& spool, std::string_view custom_id) const;
  // By step, what became of that item in the last command without leaving an answer: it failed, or was
  // learned.
  Result<std::map<std::string, std::string>> last_results_of(std::string_view custom_id) const;

  // Its purchases are this command's alone. Its `error` also says why the engine cannot store its work, while
  // that is so. Fails when the first calls for a model have shown a wrong key, URL or model name, when a
  // provider batch is blocked, and with `model_changed` once the calls in flight at a model change have
  // ended.
  Result<RunSetReport> report(Id id) const;

  // These give what the API's routes do. A run set without a set run gives null for it.
  Result<Json> run_set_json(Id id) const;
  Result<Json> set_run_json(Id id) const;
  Result<Json> rejections_json(Id id) const;
  OutputSource output(Id id) const;

  // "item 7: …", about one run in which the step failed for that reason.
  Result<std::string> example_of_failure(Id id, std::string_view step, std::string_view reason) const;

 private:
  Workspace(std::unique_ptr<service::Instance> instance, ModelChangeAction on_model_change)
      : instance_(std::move(instance)), on_model_change_(on_model_change) {}

  const service::Context& context() const { return instance_->context(); }
  Id account() const { return instance_->first_account(); }

  Result<service::RunSetView> run_set(Id id) const { return service::get_run_set(context(), account(), id); }

  Result<std::string> digest_of_answerers() const;
  Result<std::string> make_request_key(const Spool& spool) const;
  Result<bool> can_resume(const service::RunSetView& last) const;
  Result<> check_provider_batches(const service::RunSetView& set) const;
  Result<> check_models(const service::RunSetView& set) const;
  Result<> start_engine(const std::vector<store::RunSet>& abandoned);
  Result<Id> resume(const service::RunSetView& last, std::optional<Money> max_cost);

  std::unique_ptr<service::Instance> instance_;
  ModelChangeAction on_model_change_;
  std::optional<Instant> started_at_;  // Of the engine.
  std::shared_ptr<const plan::Plan> plan_;
  service::ItemsRequest request_;
  std::string content_;    // a digest of the workflow, the assets and the window
  RunSetReport before_;    // the run set as this command found it, if it resumes one
  RunSetReport replaced_;  // What this command was billed in the run sets that `restart` replaced.
  Money earlier_cost_;
};

}  // namespace otium::cli
