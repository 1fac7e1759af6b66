#include "cli/commands/run_views.h"

#include <fmt/core.h>

#include "cli/display.h"
#include "cli/progress.h"
#include "cli/run_set_report.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

std::string describe_step_result(const Json& node) {
  if (!node["hold"].is_null())
    return "held: " + as_text(node["hold"].is_object() ? node["hold"]["reason"] : node["hold"]);
  if (node["status"].text() == "parked") return "asks: " + as_brief(node["request"]);
  if (node["status"].text() != "succeeded") return as_text(node["detail"]);
  return (node["inherited_from_run_id"].is_null() ? "" : "(carried over) ") + as_brief(node["output"]);
}

void warn_of_rejections(const Json& continuation) {
  for (const Json& group : continuation["rerun"].elements()) {
    if (group["reason"].text() != "invalid_output") continue;
    warn(fmt::format(
        "{} was rejected on every attempt (invalid_output) in {}. A continuation sends the same "
        "prompt, so it will likely be rejected and charged again. To try a changed prompt, publish "
        "it and use `otiumctl run-set rerun`.",
        group["node_key"].text(), counted(count_in(group["runs"]), "run")));
  }
}

}  // namespace

Result<> show_run(const Arguments& arguments, const Json& run) {
  if (show_json(arguments, run)) return {};
  print_fields(run, {{"run", "id"},
                     {"run set", "run_set_id"},
                     {"item", "custom_id"},
                     {"workflow", "", as_workflow},
                     {"assets version", "asset_version"},
                     {"status", "status"},
                     {"outcome", "outcome"},
                     {"error", "error", as_error},
                     {"input", "input", as_brief},
                     {"cost", "cost_usd", format_cost},
                     {"on workers", "execution_seconds", as_duration},
                     {"budget used", "budget_consumed_seconds", as_duration},
                     {"parked", "parked_seconds", as_duration}});
  print("");
  print_table(run["nodes"], {{"STEP", "node_key"},
                             {"STATUS", "status"},
                             {"REASON", "terminal_reason"},
                             {"COST", "cost_usd", format_cost},
                             {"TIME", "execution_seconds", as_duration},
                             {"RESULT", "", describe_step_result}});
  return {};
}

std::string describe_cancellation(const Json& run_or_run_set) {
  const std::string_view id = run_or_run_set["id"].text();
  const std::string_view status = run_or_run_set["status"].text();
  if (status == "cancelled") return fmt::format("cancelled {}", id);
  if (run_or_run_set["outcome"].is_null()) return fmt::format("cancelling {}; finished steps are kept", id);
  return fmt::format("{} had already ended: {}", id, status);
}

Result<Json> successor_request(const Arguments& arguments) {
  Json body = Json::object();
  if (arguments.has("--window")) body.set("completion_window", arguments.text("--window"));
  if (const auto max_cost = TRY(read_max_cost(arguments))) body.set("max_cost_usd", max_cost->to_json());
  if (arguments.has("--dry-run")) body.set("dry_run", true);
  return body;
}

Result<> continue_from(std::string_view route_pattern, const Arguments& arguments) {
  const Json body = TRY(successor_request(arguments));
  const Json answer = TRY(Server(arguments).post(route(route_pattern, arguments.text("ID")), body));
  warn_of_rejections(answer);
  const std::int64_t held = count_in(answer["held_runs"]);
  const std::string work =
      fmt::format("{}, {} carried over, {} to run", counted(count_in(answer["runs"]), "run"),
                  counted(count_in(answer["inherited_nodes"]), "step"), as_count(answer["rerunning_nodes"]));
  if (answer["run_set_id"].is_null()) {
    return show_line(
        arguments, answer,
        answer["estimated_cost_usd"].is_null()
            ? fmt::format("would continue {}; the model is unpriced", work)
            : fmt::format("would continue {}, for about {}", work, as_dollars(answer["estimated_cost_usd"])));
  }
  return show_line(
      arguments, answer,
      fmt::format("{} as {}: {}{}", answer["existing"].is_true() ? "already continued" : "continued",
                  answer["run_set_id"].text(), work,
                  held > 0 ? fmt::format("; {} held for money", counted(held, "run")) : ""));
}

Result<Json> wait_for(Server& server, const std::string& run_set_id, LimitWatch& watch) {
  Json run_set;
  const auto poll = [&]() -> Result<RunSetReport> {
    run_set = TRY(server.get(route("/run-sets/{}", run_set_id)));
    return report_on(run_set);
  };
  const auto cancel = [&] {
    return server.post(route("/run-sets/{}/cancel", run_set_id)).transform([](const Json&) {});
  };
  const RunSetReport report =
      TRY(follow([&] { return watch.check(poll(), system_now(), cancel); },
                 fmt::format("The rest go on; `otiumctl run-set watch {}` follows them.", run_set_id)));
  const Json rejections = report.failures.empty()
                              ? Json()
                              : server.get(route("/run-sets/{}/rejections", run_set_id)).value_or(Json());
  print_summary(report, {}, rejections);
  return run_set;
}

}  // namespace otium::cli
