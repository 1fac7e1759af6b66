#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/commands/run_views.h"
#include "cli/display.h"
#include "cli/terminal.h"
#include "http/message.h"

namespace otium::cli {
namespace {

std::string step_route(const Arguments& arguments, std::string_view action) {
  return route("/runs/{}/nodes/{}/", arguments.text("ID"), arguments.text("KEY")).append(action);
}

Result<> get_run(const Arguments& arguments) {
  return show_run(arguments, TRY(Server(arguments).get(route("/runs/{}", arguments.text("ID")))));
}

Result<> cancel_run(const Arguments& arguments) {
  const Json run = TRY(Server(arguments).post(route("/runs/{}/cancel", arguments.text("ID"))));
  return show_line(arguments, run, describe_cancellation(run));
}

Result<> continue_run(const Arguments& arguments) { return continue_from("/runs/{}/continue", arguments); }

std::string describe_attempt_tokens(const Json& attempt) {
  return fmt::format("{}{} in, {} cached, {} out", attempt["usage_estimated"].is_true() ? "about " : "",
                     count_in(attempt["input_tokens"]), count_in(attempt["cached_tokens"]),
                     count_in(attempt["output_tokens"]));
}

std::string describe_verdicts(const Json& attempt) {
  Json::Array verdicts;
  for (const Json& verdict : attempt["verdicts"].elements()) verdicts.emplace_back(as_verdict(verdict));
  return verdicts.empty() ? as_text(attempt["detail"]) : as_words(verdicts);
}

void print_attempt_in_full(const Json& attempt, const Columns& fields) {
  print_fields(attempt, fields);
  const Json& request = attempt["prompt"];
  for (const Json& message : request["messages"].elements()) {
    put(Stream::out, fmt::format("{}:\n", message["role"].text()), Colour::dim);
    put(Stream::out, indented(as_text(message["content"]), "  "));
  }
  if (!request.is_null() && request["messages"].is_null()) print_fields(attempt, {{"request", "prompt"}});
  put(Stream::out, "answer:\n", Colour::dim);
  print(indented(as_text(attempt["output"]), "  "));
}

Result<> list_attempts(const Arguments& arguments) {
  Server server(arguments);
  const std::string path = step_route(arguments, "attempts");
  const Json answer =
      TRY(arguments.has("--limit") ? server.list(path, arguments, "attempts") : server.get(path));
  Columns columns{{"ATTEMPT", "attempt"},
                  {"ELEMENT", "element"},
                  {"STATUS", "status"},
                  {"MODEL", "identity", [](const Json& identity) { return as_text(identity["model"]); }},
                  {"TOKENS", "", describe_attempt_tokens},
                  {"COST", "cost_usd", format_cost},
                  {"TIME", "execution_seconds", as_duration},
                  {"WHY", "", describe_verdicts}};
  if (arguments.has("--full") && !arguments.has("--json")) {
    for (const Json& attempt : answer["attempts"].elements()) print_attempt_in_full(attempt, columns);
    return {};
  }
  columns.push_back({"OUTPUT", "output", as_brief});
  return show_table(arguments, answer, "attempts", columns);
}

Result<> resume_step(const Arguments& arguments) {
  const std::string text = TRY(read_file(arguments.text("FILE"), http::max_answer_bytes));
  if (text.size() > http::max_answer_bytes) {
    return fail(Fault::too_large, "answer_too_large", "the answer is larger than the limit of 16 MiB");
  }
  const auto output = parse_json(std::string_view(text).substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  if (!output) {
    return fail(Fault::invalid, "invalid_json",
                fmt::format("the answer is not JSON at byte {}: {}; a text needs double quotes around it",
                            output.error().offset + 1, output.error().message));
  }
  const Json answer =
      TRY(Server(arguments).post(step_route(arguments, "resume"), Json::object({{"output", *output}})));
  return show_line(arguments, answer,
                   fmt::format("resumed {} of {}", arguments.text("KEY"), arguments.text("ID")));
}

Result<> list_parked(const Arguments& arguments) {
  return show_table(arguments, TRY(Server(arguments).list("/parked", arguments)), "data",
                    {{"RUN", "run_id"},
                     {"STEP", "node_key"},
                     {"WORKFLOW", "workflow"},
                     {"ITEM", "custom_id"},
                     {"TIMES OUT", "timeout_at", as_time},
                     {"REQUEST", "request", as_brief}});
}

}  // namespace

Command run_commands() {
  constexpr Parameter id = argument("ID", "The run's id");
  constexpr Parameter key = argument("KEY", "The step's key");
  return {.name = "run",
          .summary = "Look into one item's run, or answer its parked step",
          .commands = {
              {"get", "Show a run and its steps", {id, json_flag}, get_run},
              {"attempts",
               "Show a step's attempts, rejected ones included",
               {id, key, flag("--full", "With the whole of each prompt and answer"),
                option("--limit", "N", "Show only the first N"), json_flag},
               list_attempts},
              {"parked", "List the steps that wait for an answer", {limit_option, json_flag}, list_parked},
              {"resume",
               "Answer a parked step",
               {id, key, argument("FILE", "The step's output, as JSON; - reads standard input"), json_flag},
               resume_step},
              {"cancel", "Cancel a run, keeping its finished steps", {id, json_flag}, cancel_run},
              {"continue",
               "Run again what did not succeed",
               {id, continuation_window_option, max_cost_option, price_only_flag, json_flag},
               continue_run},
          }};
}

}  // namespace otium::cli
