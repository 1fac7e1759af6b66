#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/display.h"
#include "cli/server.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

Result<> list_workflows(const Arguments& arguments) {
  return show_table(arguments, TRY(Server(arguments).get("/workflows")), "data",
                    {{"NAME", "name"},
                     {"LATEST", "latest_version"},
                     {"STATUS", "status"},
                     {"UPDATED", "updated_at", as_time},
                     {"DESCRIPTION", "description", as_brief}});
}

Result<> list_workflow_versions(const Arguments& arguments) {
  return show_table(arguments, TRY(Server(arguments).get(route("/workflows/{}", arguments.text("NAME")))),
                    "data",
                    {{"VERSION", "version"},
                     {"STATUS", "status"},
                     {"PUBLISHED", "published_at", as_time},
                     {"DIGEST", "digest"}});
}

Result<> get_workflow(const Arguments& arguments) {
  const Json version = TRY(Server(arguments).get(workflow_route(arguments.text("NAME[@V]"))));
  if (show_json(arguments, version)) return {};
  note(fmt::format("{}@{} ({}, {})", version["name"].text(), version["version"].digits(),
                   version["status"].text(), as_time(version["published_at"])));
  print_document(version["document"].text());
  return {};
}

Result<std::string> pinned_workflow_route(const Arguments& arguments) {
  const std::string reference = arguments.text("NAME@V");
  if (reference.contains('@')) return workflow_route(reference);
  return wrong_call(fmt::format("name the version, as in {}@1", reference));
}

Result<> retire_workflow(const Arguments& arguments) {
  const Json answer = TRY(Server(arguments).remove(TRY(pinned_workflow_route(arguments))));
  return show_line(arguments, answer, "retired " + arguments.text("NAME@V"));
}

Result<> restore_workflow(const Arguments& arguments) {
  const Json answer = TRY(Server(arguments).post(TRY(pinned_workflow_route(arguments)) + "/restore"));
  return show_line(arguments, answer, "restored " + arguments.text("NAME@V"));
}

}  // namespace

Command workflow_commands() {
  constexpr Parameter version = argument("NAME@V", "The workflow and its version");
  return {
      .name = "workflow",
      .summary = "Check, test and publish workflows",
      .commands = {
          workflow_validate_command(),
          workflow_test_command(),
          workflow_apply_command(),
          {"list", "List the published workflows", {json_flag}, list_workflows},
          {"versions",
           "List a workflow's versions",
           {argument("NAME", "The workflow"), json_flag},
           list_workflow_versions},
          {"get",
           "Print a published document",
           {argument("NAME[@V]", "The workflow; without a version, the one that new batches use"), json_flag},
           get_workflow},
          {"retire", "Stop new batches from using a version", {version, json_flag}, retire_workflow},
          {"restore", "Undo retire", {version, json_flag}, restore_workflow},
      }};
}

}  // namespace otium::cli
