#include "cli/otiumctl.h"

#include <cstdio>

#include <fmt/core.h>

#include "cli/command_line.h"
#include "cli/commands/commands.h"
#include "cli/help.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

Result<> run_root(const Arguments& arguments) {
  if (arguments.has("--version")) {
    print("otiumctl " OTIUM_VERSION);
  } else {
    print_help(root_command(), root_command().name);
  }
  return {};
}

Result<> invoke(const Invocation& invocation) {
  const Arguments arguments = TRY(parse_arguments(invocation));
  if (arguments.has("--help")) {
    print_help(*invocation.command, invocation.path);
  } else if (invocation.command->run != nullptr) {
    TRY(invocation.command->run(arguments));
  } else {
    print_help(*invocation.command, invocation.path);
    return wrong_call("a command is missing");
  }
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return {};
  return fail(Fault::unavailable, "file_error", "cannot write standard output");
}

void report(const Error& error, const Invocation& invocation) {
  if (error.message.empty()) return;
  put(Stream::err, error.code == "interrupted" ? "interrupted: " : "error: ", Colour::red);
  note(error.message);
  if (error.code != "wrong_call") return;
  note(fmt::format("\nUsage: {}\nRun `{} --help` for more.", usage_of(*invocation.command, invocation.path),
                   invocation.path));
}

}  // namespace

const Command& root_command() {
  static const Command root{
      .name = "otiumctl",
      .summary = "Write, test and run multi-step LLM workflows over large batches",
      .parameters = {flag("--version", "Show the version")},
      .run = run_root,
      .details = R"(Without a server:
  otiumctl workflow validate triage.yaml --plan
  otiumctl exec triage.yaml tickets.csv --backend http://127.0.0.1:8000/v1 --out results.csv
  otiumctl eval triage.yaml tickets.csv --backend http://127.0.0.1:8000/v1 --expect intent=category

With one:
  otiumctl auth login
  otiumctl workflow apply -f triage.yaml
  otiumctl batch submit tickets.csv --workflow triage --wait --out results.csv

The exit status is 1 for a refusal or a failure, 2 for a wrong call and 130 after Ctrl-C.)",
      .commands = {exec_command(), eval_command(), workflow_commands(), assets_commands(), batch_commands(),
                   run_set_commands(), run_commands(), auth_commands(), account_commands(),
                   api_key_commands(), tool_commands(), webhook_commands(), admin_commands(),
                   completion_command()}};
  return root;
}

int run(std::vector<std::string> words) {
  const Invocation invocation = find_command(root_command(), std::move(words));
  const Result<> outcome = invoke(invocation);
  if (outcome) return 0;
  report(outcome.error(), invocation);
  return exit_status_of(outcome.error());
}

}  // namespace otium::cli
