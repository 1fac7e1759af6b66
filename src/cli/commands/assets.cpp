#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/display.h"
#include "cli/documents.h"
#include "cli/server.h"
#include "cli/terminal.h"
#include "compiler/asset_bundle.h"

namespace otium::cli {
namespace {

std::string describe_bundle(const Json& version) {
  return fmt::format("{}@{} ({}, {}, {})", version["bundle"].text(), version["version"].digits(),
                     counted(count_in(version["assets"]), "asset"), counted(count_in(version["keys"]), "key"),
                     as_bytes(version["bytes"]));
}

std::string bundle_route(const Arguments& arguments) {
  return route("/assets/{}/{}", arguments.text("BUNDLE"), arguments.text("VERSION", "latest"));
}

Result<> publish_bundle(const Arguments& arguments) {
  const expr::Assets assets = TRY(read_assets(arguments.text("FILE")));
  const Json answer =
      TRY(Server(arguments).post("/assets", Json::object({{"bundle", arguments.text("--bundle")},
                                                          {"comment", arguments.text("--comment")},
                                                          {"assets", compiler::assets_to_json(assets)}})));
  if (answer["version"]["status"].text() == "deprecated") {
    warn(
        "this content is a deprecated version, which new batches do not use; `assets restore` brings it "
        "back");
  }
  return show_line(
      arguments, answer,
      (answer["created"].is_true() ? "published " : "unchanged: ") + describe_bundle(answer["version"]));
}

Result<> list_bundles(const Arguments& arguments) {
  return show_table(arguments, TRY(Server(arguments).get("/assets")), "bundles",
                    {{"BUNDLE", "bundle"},
                     {"LATEST", "latest_version"},
                     {"STATUS", "status"},
                     {"VERSIONS", "versions"},
                     {"SIZE", "bytes", as_bytes},
                     {"UPDATED", "updated_at", as_time}});
}

Result<> list_bundle_versions(const Arguments& arguments) {
  return show_table(arguments, TRY(Server(arguments).get(route("/assets/{}", arguments.text("BUNDLE")))),
                    "versions",
                    {{"VERSION", "version"},
                     {"STATUS", "status"},
                     {"ASSETS", "assets"},
                     {"KEYS", "keys"},
                     {"SIZE", "bytes", as_bytes},
                     {"PUBLISHED", "published_at", as_time},
                     {"COMMENT", "comment", as_brief}});
}

Result<> get_bundle(const Arguments& arguments) {
  const Json answer = TRY(Server(arguments).get(bundle_route(arguments)));
  if (show_json(arguments, answer)) return {};
  const std::string name = describe_bundle(answer["version"]);
  if (answer["assets"].is_null()) {
    return fail(Fault::conflict, "content_purged",
                fmt::format("{} was purged, so its content is gone", name));
  }
  note(fmt::format("{}, {}", name, answer["version"]["status"].text()));
  print(answer["assets"].pretty());
  return {};
}

Result<> deprecate_bundle(const Arguments& arguments) {
  const Json version = TRY(Server(arguments).remove(bundle_route(arguments)));
  return show_line(arguments, version, "deprecated " + describe_bundle(version));
}

Result<> restore_bundle(const Arguments& arguments) {
  const Json version = TRY(Server(arguments).post(bundle_route(arguments) + "/restore"));
  return show_line(arguments, version, "restored " + describe_bundle(version));
}

Result<> purge_bundle(const Arguments& arguments) {
  const std::string name = fmt::format("{}@{}", arguments.text("BUNDLE"), arguments.text("VERSION"));
  if (can_ask() && !arguments.has("--yes") &&
      ask(fmt::format("This destroys the content for good. Type {} to go on: ", name)) != name) {
    return fail(Fault::invalid, "not_confirmed", "nothing was purged");
  }
  const Json version = TRY(Server(arguments).post(bundle_route(arguments) + "/purge"));
  return show_line(arguments, version, "purged " + describe_bundle(version));
}

}  // namespace

Command assets_commands() {
  constexpr Parameter bundle = argument("BUNDLE", "The bundle's name");
  constexpr Parameter version = argument("VERSION", "The version's number");
  return {
      .name = "assets",
      .summary = "Publish and manage the texts that prompts share",
      .commands = {
          {"publish",
           "Publish a bundle, if it has changed",
           {option("--bundle", "NAME", "The bundle's name", Parameter::Count::one),
            argument("FILE", "YAML or JSON; - reads standard input"),
            option("--comment", "TEXT", "What is new in this version"), json_flag},
           publish_bundle},
          {"list", "List the bundles", {json_flag}, list_bundles},
          {"versions", "List a bundle's versions", {bundle, json_flag}, list_bundle_versions},
          {"get",
           "Print a version's content",
           {bundle, argument("VERSION", "Default: the one that new batches use", Parameter::Count::optional),
            json_flag},
           get_bundle},
          {"deprecate",
           "Roll new batches back to the version before",
           {bundle, version, json_flag},
           deprecate_bundle},
          {"restore", "Undo deprecate", {bundle, version, json_flag}, restore_bundle},
          {"purge",
           "Destroy a version's content, and keep its record",
           {bundle, version, flag("--yes", "Do not ask, even on a terminal"), json_flag},
           purge_bundle},
      }};
}

}  // namespace otium::cli
