#include <algorithm>

#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/commands/run_views.h"
#include "cli/display.h"
#include "cli/item_options.h"
#include "cli/run_set_report.h"
#include "cli/terminal.h"
#include "tables/formats.h"

namespace otium::cli {
namespace {

std::string run_set_route(const Arguments& arguments, std::string_view rest = {}) {
  return route("/run-sets/{}", arguments.text("ID")).append(rest);
}

std::string describe_items(const Json& run_set) {
  return fmt::format("{} ({})", as_count(run_set["total"]), as_counts(run_set["counts"]));
}

std::string describe_run_set_tokens(const Json& run_set) {
  return describe_tokens(report_on(run_set).tokens);
}

std::string describe_pinned_assets(const Json& run_set) {
  if (run_set["asset_version"].is_null()) return {};
  return fmt::format("{}@{}", run_set["asset_bundle"].text(), run_set["asset_version"].digits());
}

std::string describe_successors(const Json& successors) {
  Json::Array each;
  for (const Json& later : successors.elements())
    each.emplace_back(fmt::format("{} ({})", later["id"].text(), later["kind"].text()));
  return as_words(each);
}

std::string describe_savings(const Json& run_set) {
  const std::int64_t reused = count_in(run_set["reused"]);
  return reused == 0 ? "" : format_savings(run_set["saved_usd"], reused);
}

Result<> list_run_sets(const Arguments& arguments) {
  return show_table(arguments, TRY(Server(arguments).list("/run-sets", arguments)), "data",
                    {{"ID", "id"},
                     {"WORKFLOW", "", as_workflow},
                     {"STATUS", "status"},
                     {"ITEMS", "total"},
                     {"SUCCEEDED", "completed"},
                     {"FAILED", "failed"},
                     {"COST", "cost_usd", format_cost},
                     {"CREATED", "created_at", as_time}});
}

Result<> get_run_set(const Arguments& arguments) {
  const Json run_set = TRY(Server(arguments).get(run_set_route(arguments)));
  if (show_json(arguments, run_set)) return {};
  print_fields(run_set, {{"run set", "id"},
                         {"batch", "batch_id"},
                         {"made from", "source_run_set_id"},
                         {"followed by", "successors", describe_successors},
                         {"workflow", "", as_workflow},
                         {"assets", "", describe_pinned_assets},
                         {"status", "status"},
                         {"outcome", "outcome"},
                         {"error", "error", as_error},
                         {"items", "", describe_items},
                         {"tokens", "", describe_run_set_tokens},
                         {"cost", "cost_usd", format_cost},
                         {"saved", "", describe_savings},
                         {"window", "completion_window"},
                         {"created", "created_at", as_time},
                         {"expires", "expires_at", as_time},
                         {"ended", "ended_at", as_time}});
  print("");
  print_table(run_set["nodes"], {{"STEP", "node_key"},
                                 {"RUNS", "counts", as_counts},
                                 {"ATTEMPTS", "attempts"},
                                 {"REUSED", "reused"},
                                 {"TOKENS IN", "input_tokens"},
                                 {"CACHED", "cached_tokens"},
                                 {"TOKENS OUT", "output_tokens"},
                                 {"COST", "cost_usd", format_cost}});
  const RunSetReport report = report_on(run_set);
  for (const FailureGroup& group : report.failures)
    put(Stream::out, "failed: " + group.text() + "\n", Colour::red);
  for (const FailureGroup& group : report.left_out)
    put(Stream::out, "left out: " + describe_left_out(group) + "\n", Colour::yellow);
  for (const std::string& hold : describe_holds(report)) put(Stream::out, hold + "\n", Colour::yellow);
  return {};
}

Result<> list_runs(const Arguments& arguments) {
  const std::string filters =
      route("/runs?status={}&custom_id={}", arguments.text("--status"), arguments.text("--item")) +
      route("&node_key={}&reason={}", arguments.text("--step"), arguments.text("--reason"));
  return show_table(arguments, TRY(Server(arguments).list(run_set_route(arguments, filters), arguments)),
                    "data",
                    {{"ID", "id"},
                     {"ITEM", "custom_id"},
                     {"STATUS", "status"},
                     {"OUTCOME", "outcome"},
                     {"COST", "cost_usd", format_cost}});
}

Result<> watch_run_set(const Arguments& arguments) {
  Server server(arguments);
  LimitWatch watch;
  const Json run_set = TRY(wait_for(server, arguments.text("ID"), watch));
  show_json(arguments, run_set);
  return watch.judge(report_on(run_set));
}

Result<> cancel_run_set(const Arguments& arguments) {
  const Json run_set = TRY(Server(arguments).post(run_set_route(arguments, "/cancel")));
  return show_line(arguments, run_set, describe_cancellation(run_set));
}

Result<> continue_run_set(const Arguments& arguments) {
  return continue_from("/run-sets/{}/continue", arguments);
}

Result<> get_set_run(const Arguments& arguments) {
  return show_run(arguments, TRY(Server(arguments).get(run_set_route(arguments, "/set"))));
}

Result<> rerun_run_set(const Arguments& arguments) {
  const std::vector<std::string> steps = arguments.list("--from");
  Json body = TRY(successor_request(arguments));
  body.set("from", Json::Array(steps.begin(), steps.end()));
  if (arguments.has("--new")) body.set("new", true);
  if (const auto version = TRY(arguments.positive_number("--version"))) body.set("version", version);
  const Json answer = TRY(Server(arguments).post(run_set_route(arguments, "/rerun"), body));
  if (answer["dry_run"].is_true()) note("This is a dry run: nothing is spent.");
  if (answer["existing"].is_true())
    note(
        "This rerun was asked for before, so nothing new was started. Once it has ended, --new starts "
        "another.");
  return show_fields(arguments, answer,
                     {{"run set", "run_set_id"},
                      {"runs", "runs"},
                      {"held", "held_runs"},
                      {"run again", "rerun_steps", as_words},
                      {"carried over", "carried_steps", as_words},
                      {"inputs that no longer fit", "excluded"},
                      {"estimated cost", "estimated_cost_usd", as_dollars}});
}

Result<> save_output(const Arguments& arguments) {
  TRY(check_out_path(arguments));
  Server server(arguments);
  const Json run_set = TRY(server.get(run_set_route(arguments)));
  const bool was_continued = std::ranges::any_of(
      run_set["successors"].elements(), [](const Json& later) { return later["kind"].text() == "continue"; });
  if (run_set["status"].text() == "running") {
    warn("the run set is still running, so these are only the items that have ended");
  } else if (was_continued && !arguments.has("--whole")) {
    note("this run set was continued; --whole gives each item's latest result");
  }
  const std::string output =
      run_set_route(arguments, arguments.has("--whole") ? "/output?whole=true" : "/output?whole=false");
  const std::string path = arguments.text("--out", "-");
  const tables::OutputFormat& format = tables::output_format_of(path);
  // Only the server has the items' own columns, and the inputs that a `result` reads.
  const bool needs_items = !run_set["table"].is_null() || run_set["has_result"].is_true();
  if (!needs_items || !(format.is_table || arguments.has("--flat")))
    return write_results(arguments, server.download(output));
  const std::string_view name = format.extension.empty() ? "jsonl" : format.extension.substr(1);
  const OutputSource table =
      server.download(fmt::format("{}&format={}&flat={}&keep_text={}", output, name, arguments.has("--flat"),
                                  arguments.has("--keep-text")));
  if (path != "-" || !is_terminal(Stream::out)) return File::replace(path, table);
  return table([](std::string_view piece) { return write_file("-", printable(piece)); });
}

Result<> save_step_output(const Arguments& arguments) {
  TRY(check_out_path(arguments));
  Server server(arguments);
  const std::string path = run_set_route(arguments, route("/nodes/{}/output.jsonl", arguments.text("KEY")));
  return write_results(arguments, server.download(path));
}

}  // namespace

Command run_set_commands() {
  constexpr Parameter id = argument("ID", "The run set's id");
  return {.name = "run-set",
          .summary = "Follow a batch's runs, fetch their results, continue or rerun them",
          .commands = {
              {"list", "List run sets, newest first", {limit_option, json_flag}, list_run_sets},
              {"get", "Show a run set, its steps and what holds it", {id, json_flag}, get_run_set},
              {"watch",
               "Show progress until it ends; exit 1 unless all succeeded",
               {id, json_flag},
               watch_run_set},
              {"runs",
               "List its runs",
               {id, option("--status", "STATUS", "Only runs with this status"),
                option("--item", "CUSTOM_ID", "Only this item's run"),
                option("--step", "KEY", "With --reason: only runs in which this step ended so"),
                option("--reason", "REASON", "Such as invalid_output"), limit_option, json_flag},
               list_runs},
              {"output",
               "Fetch a result for each item, in input order",
               {id, out_option, flat_flag, keep_text_flag,
                flag("--whole", "The whole job: each item's latest result along the continuations")},
               save_output},
              {"node-output",
               "Fetch one step's responses, as OpenAI batch output",
               {id, argument("KEY", "The step's key"), out_option},
               save_step_output},
              {"set-run", "Show the run of the steps with scope: set", {id, json_flag}, get_set_run},
              {"cancel", "Cancel it, keeping the finished steps", {id, json_flag}, cancel_run_set},
              {"continue",
               "Run again what did not succeed",
               {id, continuation_window_option, max_cost_option, price_only_flag, json_flag},
               continue_run_set},
              {"rerun",
               "Run it on another version, paying only for what changed",
               {id, option("--version", "N", "The workflow's version (default: the newest)"),
                option("--from", "A,B", "Steps to run again even if unchanged", Parameter::Count::any),
                flag("--new", "Start another even if the same rerun has been run before"), max_cost_option,
                price_only_flag, json_flag},
               rerun_run_set},
          }};
}

}  // namespace otium::cli
