#include <algorithm>

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/run_views.h"
#include "cli/commands/stopped_job.h"
#include "cli/display.h"
#include "cli/item_options.h"
#include "cli/price_summary.h"
#include "cli/quote/dry_run.h"
#include "cli/quote/prompt_advice.h"
#include "cli/run_set_report.h"
#include "cli/sampling.h"
#include "cli/terminal.h"
#include "compiler/compiler.h"
#include "tables/text_lines.h"

namespace otium::cli {
namespace {

// The server does not say how many calls its backends take at once; this is a pool's default.
constexpr std::int64_t assumed_calls_at_once = 256;

// Without its products: the server does the pricing.
Result<plan::Catalog> fetch_catalog(Server& server) {
  const Json answer = TRY(server.get("/catalog"));
  plan::Catalog catalog;
  for (const Json& window : answer["windows"].elements()) {
    catalog.windows.push_back({as_text(window["name"]), from_seconds(window["seconds"].real().value_or(0))});
  }
  if (answer["simulated"].is_true()) warn("this server is simulated: its answers are placeholders");
  return catalog;
}

// One `batch submit`, from the user's file to the results.
class Submitter {
 public:
  explicit Submitter(const Arguments& arguments) : arguments_(arguments), server_(arguments) {}

  Result<> run() {
    TRY(check_out_path(arguments_, arguments_.text("FILE")));
    if (arguments_.has("--reuse") && !reuses_answers())
      return wrong_call("--reuse and --no-reuse exclude each other");
    limits_ = TRY(Limits::read(arguments_));
    if ((limits_.give_up_after || limits_.max_failed) && !waits() && !arguments_.has("--pilot"))
      return wrong_call("--give-up-after and --max-failed need --wait");
    const std::optional<Sampling> pilot = TRY(Sampling::of_pilot(arguments_));
    catalog_ = TRY(fetch_catalog(server_));
    window_ = TRY(find_window(arguments_, catalog_));
    File file = TRY(File::open(arguments_.text("FILE")));
    TRY(arguments_.has("--workflow") ? convert_items(file) : copy_batch_lines(file));

    const bool dry_run = arguments_.has("--dry-run");
    Json request = Json::object({{"endpoint", endpoint_}, {"completion_window", window_.name}});
    if (reuses_answers()) request.set("reuse", true);
    if (limits_.any() && waits() && !dry_run) {
      const std::string digest = TRY(digest_of_job(request));
      if (const auto stopped = TRY(find_stopped_job(server_, digest))) return go_on_with(*stopped);
      request.set("metadata", Json::object().set(job_digest_key, digest));
    }
    if (limits_.max_cost) request.set("max_cost_usd", limits_.max_cost->to_json());

    if (pilot) TRY(run_pilot(*pilot, file.name(), request));
    const Json answer =
        TRY(post_lines(spool_ ? spool_->batch_lines : *batch_lines_, file.name(), request, dry_run));
    return dry_run ? report_estimate(answer) : report_batch(answer);
  }

 private:
  bool reuses_answers() const { return !arguments_.has("--no-reuse"); }
  bool waits() const { return arguments_.has("--wait") || arguments_.has("--out"); }

  Result<Json> post_lines(const File& lines, const std::string& name, Json request, bool dry_run) {
    const Json uploaded = TRY(server_.upload_batch_file(lines, name));
    Result<Json> answer = server_.post_once(dry_run ? "/batches/estimate" : "/batches",
                                            request.set("input_file_id", uploaded["id"]));
    // Retention takes the file if this fails.
    if (dry_run || !answer) std::ignore = server_.remove(route("/files/{}", uploaded["id"].text()));
    return answer;
  }

  // Only a batch with `reuse` could take the pilot's answers.
  Result<> run_pilot(const Sampling& pilot, const std::string& name, Json request) {
    if (!plan_) return wrong_call("--pilot measures the steps of a workflow, and these lines name none");
    const auto lines_of = [](Spool sample) { return std::move(sample.batch_lines); };
    const File lines =
        TRY(spool_ ? pilot.draw(*spool_).transform(lines_of) : pilot.draw_batch_lines(*batch_lines_));
    if (plan_->has_shortcuts()) request.set("shortcuts", false);  // so that its answers are a fair sample
    const Json batch = TRY(post_lines(lines, name, request, /*dry_run=*/false));
    LimitWatch watch(limits_);
    const Json run_set = TRY(wait_for(server_, as_text(batch["run_set_id"]), watch));
    if (!reuses_answers()) note("Without --no-reuse, the pilot's answers count towards the full batch.");
    return watch.require_within_limits(report_on(run_set));
  }

  Result<> fetch_workflow(const std::string& reference) {
    const Json version = TRY(server_.get(workflow_route(reference)));
    workflow_ = fmt::format("{}@{}", version["name"].text(), version["version"].digits());
    plan_ = compiler::load_published(version["document"].text()).plan;
    if (!plan_) {
      return fail(Fault::invalid, "invalid_workflow",
                  fmt::format("this otiumctl cannot read {}; use one as new as the server", workflow_));
    }
    return {};
  }

  Result<> convert_items(File& file) {
    TRY(fetch_workflow(arguments_.text("--workflow")));
    const tables::ConversionOptions options{.workflow = workflow_};
    spool_ = TRY(read_items(arguments_, file.source(), file.name(), *plan_, options));
    lines_digest_ = spool_->report.digest;
    return advise_on_prompts(*plan_, *spool_);
  }

  // The server checks these. Each line keeps its number, which a refusal will name.
  Result<> copy_batch_lines(File& file) {
    std::int64_t wanted =
        TRY(arguments_.positive_number("--limit")).value_or(tables::ConversionOptions().limit);
    File& copy = batch_lines_.emplace(TRY(File::temporary()));
    if (is_folder(file.name()))
      return wrong_call(file.name() + " is a folder, so name its workflow with --workflow");
    tables::TextLines lines(file.source(), file.name(), tables::LineEnds::lf);
    for (bool is_first = true; wanted > 0;) {
      const std::optional<std::string> line = TRY(lines.next());
      if (!line) break;
      TRY(copy.write(*line + '\n'));
      lines_digest_ = stable_hash(*line, lines_digest_);
      if (trim(*line).empty()) continue;
      --wanted;
      if (std::exchange(is_first, false)) TRY(read_first_line(*line, file.name()));
    }
    if (const std::optional<Sampling> sampling = TRY(Sampling::of_items(arguments_))) {
      copy = TRY(sampling->draw_batch_lines(copy));
      lines_digest_ = stable_hash(Json::array({sampling->size, sampling->seed, sampling->stratify}).dump(),
                                  lines_digest_);
    }
    return copy.flush();
  }

  Result<> read_first_line(std::string_view text, const std::string& file_name) {
    const Json line = parse_json(text).value_or(Json());
    const bool is_input = line.is_object() && line["otium"].is_null() && line["body"].is_null();
    if (is_input || trim(text).find_first_of("{[") != 0) {
      return wrong_call(
          fmt::format("{} does not hold batch lines, so name its workflow with --workflow", file_name));
    }
    if (line["otium"].is_null() && line["url"].is_string()) endpoint_ = line["url"].text();
    // An unknown workflow is for the server to refuse.
    if (line["otium"]["workflow"].is_string())
      std::ignore = fetch_workflow(as_text(line["otium"]["workflow"]));
    return {};
  }

  // The same for the same lines and settings, on the same versions of the workflow and its assets.
  Result<std::string> digest_of_job(const Json& request) {
    Json job = Json::array({request, workflow_, lines_digest_});
    if (plan_ && !plan_->assets.empty())
      job.push_back(TRY(server_.get(route("/assets/{}", plan_->asset_bundle))));
    return to_hex(sha256(job.dump()));
  }

  Result<> go_on_with(const StoppedJob& job) {
    std::string id = as_text(job.run_set["id"]);
    std::int64_t items = count_in(job.run_set["total"]);
    if (job.run_set["status"].text() == "cancelled") {
      Json request = Json::object();
      if (limits_.max_cost) request.set("max_cost_usd", limits_.max_cost->to_json());
      const Result<Json> continued = server_.post(route("/run-sets/{}/continue", id), request);
      if (continued) {
        id = as_text((*continued)["run_set_id"]);
        items = count_in((*continued)["runs"]);
      } else if (continued.error().code != "nothing_to_continue") {
        return Failure(continued.error());
      }
    }
    note(fmt::format("going on with {}: {} in the run set {}", job.batch["id"].text(), counted(items, "item"),
                     id));
    return wait_and_deliver(job.batch, id, items);
  }

  Result<> report_estimate(Json estimate) const {
    return report_dry_run(arguments_, estimate.set("example_prices", has_example_prices(estimate["prices"])),
                          assumed_calls_at_once);
  }

  Result<> report_batch(const Json& batch) {
    const std::string id = as_text(batch["run_set_id"]);
    note(fmt::format("submitted {}{} as {}, in the run set {}",
                     counted(count_in(batch["request_counts"]["total"]), "item"),
                     workflow_.empty() ? "" : " for " + workflow_, batch["id"].text(), id));
    if (!waits()) return show_line(arguments_, batch, id);
    return wait_and_deliver(batch, id, count_in(batch["request_counts"]["total"]));
  }

  // A server finds a model change only with a new answer, when it may have reused the previous model's
  // already. Returns the id of a rerun that requests those again, or nullopt if there is to be none.
  std::optional<std::string> start_rerun_after_model_change(const Json& run_set) {
    const auto is_model_change = [](const Json& warning) {
      return warning["code"].text() == "model_changed";
    };
    if (!plan_ || !run_set["cancelled_at"].is_null() ||
        std::ranges::none_of(run_set["warnings"].elements(), is_model_change))
      return std::nullopt;
    Json request = Json::object({{"version", run_set["workflow_version"]},
                                 {"expected", Json::object({{"asset_version", run_set["asset_version"]}})}});
    if (limits_.max_cost)
      request.set("max_cost_usd",
                  std::max(*limits_.max_cost - money_in(run_set["cost_usd"]), Money{}).to_json());
    const Result<Json> rerun = server_.post(route("/run-sets/{}/rerun", run_set["id"].text()), request);
    if (!rerun) {
      warn("the previous model's answers cannot be requested again: " + rerun.error().message);
      return std::nullopt;
    }
    note("requesting the previous model's answers again, in the run set " + as_text((*rerun)["run_set_id"]));
    return as_text((*rerun)["run_set_id"]);
  }

  // The run set `id` has so many `items`. It is the batch's own, or a continuation of it.
  Result<> wait_and_deliver(const Json& batch, std::string id, std::int64_t items) {
    const std::int64_t all_items = count_in(batch["request_counts"]["total"]);
    LimitWatch watch(limits_, all_items - items);
    Json run_set = TRY(wait_for(server_, id, watch));
    if (const std::optional<std::string> rerun_id = start_rerun_after_model_change(run_set)) {
      id = *rerun_id;
      watch = LimitWatch(limits_);
      run_set = TRY(wait_for(server_, id, watch));
    }
    if (arguments_.has("--out") || !arguments_.has("--json")) {
      const Json set_run =
          run_set["set_run"].is_null() ? Json() : TRY(server_.get(route("/run-sets/{}/set", id)));
      TRY(deliver(arguments_, whole_output(server_, id, all_items), set_run,
                  {spool_ ? &*spool_ : nullptr, plan_.get()}));
    }
    if (arguments_.has("--json")) print_json(TRY(server_.get(route("/batches/{}", batch["id"].text()))));
    return watch.judge(report_on(run_set));
  }

  const Arguments& arguments_;
  Server server_;
  plan::Catalog catalog_;
  plan::Window window_;
  std::string endpoint_ = "/v1/chat/completions";
  std::string workflow_;
  std::shared_ptr<const plan::Plan> plan_;  // null for ordinary lines
  Limits limits_;
  std::optional<Spool> spool_;  // for a file of items, or else:
  std::optional<File> batch_lines_;
  std::uint64_t lines_digest_ = 0;
};

Result<> submit_batch(const Arguments& arguments) { return Submitter(arguments).run(); }

}  // namespace

Command batch_commands() {
  return {
      .name = "batch",
      .summary = "Submit items to a server",
      .commands = {
          {"submit", "Run a published workflow over a file of items",
           with_item_options(
               {argument("FILE", items_help),
                option("--workflow", "NAME[@V]", "The workflow; batch lines name their own"),
                flag("--reuse", "Take answers from the account's earlier run sets, free (default)"),
                flag("--no-reuse", "Take no answers from earlier run sets"),
                flag("--wait", "Show progress, then write the results; --out implies it"),
                flag("--json", "Print the batch as JSON; results then go only to --out")}),
           submit_batch,
           "Without --wait it prints the run set's id, which the run-set commands take. With it, the exit "
           "status\n"
           "is 1 if any item failed, 3 at --max-cost and 4 at --give-up-after. After a limit has stopped a "
           "job, the\n"
           "same command goes on with it. Ctrl-C stops only the waiting."},
      }};
}

}  // namespace otium::cli
