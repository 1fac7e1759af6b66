// Tools and webhooks: URLs that the server calls, each with a secret that signs the calls.

#include <fmt/core.h>

#include "cli/commands/account.h"
#include "cli/commands/commands.h"
#include "cli/server.h"

namespace otium::cli {
namespace {

struct Tools {
  static constexpr std::string_view path = "/tools";
  static constexpr Parameter id = argument("ID", "The tool endpoint's id or name");
  static Columns columns() {
    return {{"ID", "id"}, {"NAME", "name"}, {"URL", "url"}, {"DESCRIPTION", "description"}};
  }
};

struct Webhooks {
  static constexpr std::string_view path = "/webhooks";
  static constexpr Parameter id = argument("ID", "The webhook's id");
  static Columns columns() {
    return {{"ID", "id"},
            {"URL", "url"},
            {"ENABLED", "enabled"},
            {"EVENTS", "events", as_words},
            {"DESCRIPTION", "description"}};
  }
};

constexpr Parameter description_option = option("--description", "TEXT", "What it is for");
constexpr Parameter new_url_option = option("--url", "URL", "A new URL");

Result<Json> endpoint_settings(const Arguments& arguments) {
  Json body = Json::object();
  for (const auto& [name, field] : {std::pair("NAME", "name"),
                                    {"--name", "name"},
                                    {"URL", "url"},
                                    {"--url", "url"},
                                    {"--description", "description"}}) {
    if (arguments.has(name)) body.set(field, arguments.text(name));
  }
  const std::vector<std::string> events = arguments.list("--events");
  if (!events.empty()) body.set("events", Json::Array(events.begin(), events.end()));
  if (arguments.has("--enable") && arguments.has("--disable"))
    return wrong_call("give --enable or --disable, not both");
  if (arguments.has("--enable") || arguments.has("--disable")) body.set("enabled", arguments.has("--enable"));
  if (body.members().empty()) return wrong_call("say what to change");
  return body;
}

// The ID argument may also be a tool endpoint's name, since that is how workflows refer to it.
template <class Kind>
Result<std::string> endpoint_route(Server& server, const Arguments& arguments) {
  std::string id = arguments.text("ID");
  const Json all = TRY(server.get(Kind::path));
  for (const Json& endpoint : all["endpoints"].elements()) {
    if (endpoint["name"] == Json(arguments.text("ID"))) id = endpoint["id"].text();
  }
  return std::string(Kind::path) + route("/{}", id);
}

template <class Kind>
Result<> show_endpoint(const Arguments& arguments, const Json& answer) {
  if (!show_json(arguments, answer)) print_fields(answer["endpoint"], Kind::columns());
  return {};
}

template <class Kind>
Result<> list_endpoints(const Arguments& arguments) {
  return show_table(arguments, TRY(Server(arguments).get(Kind::path)), "endpoints", Kind::columns());
}

template <class Kind>
Result<> create_endpoint(const Arguments& arguments) {
  const Json answer = TRY(Server(arguments).post(Kind::path, TRY(endpoint_settings(arguments))));
  return show_secret(arguments, answer, "created " + as_text(answer["endpoint"]["id"]), answer["secret"]);
}

template <class Kind>
Result<> get_endpoint(const Arguments& arguments) {
  Server server(arguments);
  const std::string path = TRY(endpoint_route<Kind>(server, arguments));
  return show_endpoint<Kind>(arguments, TRY(server.get(path)));
}

template <class Kind>
Result<> update_endpoint(const Arguments& arguments) {
  const Json body = TRY(endpoint_settings(arguments));
  Server server(arguments);
  const std::string path = TRY(endpoint_route<Kind>(server, arguments));
  return show_endpoint<Kind>(arguments, TRY(server.patch(path, body)));
}

template <class Kind>
Result<> rotate_secret(const Arguments& arguments) {
  Server server(arguments);
  const Json answer = TRY(server.post(TRY(endpoint_route<Kind>(server, arguments)) + "/rotate"));
  return show_secret(arguments, answer, "rotated " + arguments.text("ID"), answer["secret"]);
}

template <class Kind>
Result<> delete_endpoint(const Arguments& arguments) {
  Server server(arguments);
  const Json answer = TRY(server.remove(TRY(endpoint_route<Kind>(server, arguments))));
  return show_line(arguments, answer, "deleted " + arguments.text("ID"));
}

template <class Kind>
std::vector<Command> endpoint_commands(std::vector<Parameter> to_create, std::vector<Parameter> to_update) {
  to_create.insert(to_create.end(), {description_option, json_flag});
  to_update.insert(to_update.end(), {Kind::id, new_url_option, description_option, json_flag});
  return {{"list", "List them", {json_flag}, list_endpoints<Kind>},
          {"get", "Show one", {Kind::id, json_flag}, get_endpoint<Kind>},
          {"create", "Register one and print its signing secret, once", std::move(to_create),
           create_endpoint<Kind>},
          {"update", "Change one", std::move(to_update), update_endpoint<Kind>},
          {"rotate",
           "Replace its signing secret and print the new one, once",
           {Kind::id, json_flag},
           rotate_secret<Kind>},
          {"delete", "Remove one", {Kind::id, json_flag}, delete_endpoint<Kind>}};
}

Result<> list_deliveries(const Arguments& arguments) {
  const std::string path =
      arguments.has("ID") ? route("/webhooks/{}/deliveries", arguments.text("ID")) : "/webhooks/deliveries";
  return show_table(arguments, TRY(Server(arguments).list(path, arguments, "deliveries")), "deliveries",
                    {{"CREATED", "created_at", as_time},
                     {"WEBHOOK", "webhook_id"},
                     {"EVENT", "type"},
                     {"STATUS", "status"},
                     {"ATTEMPTS", "attempts"},
                     {"HTTP", "last_status"},
                     {"ERROR", "last_error", as_brief}});
}

}  // namespace

Command tool_commands() {
  return {.name = "tools",
          .summary = "Register the endpoints that tool steps call",
          .commands = endpoint_commands<Tools>({argument("NAME", "As workflows name it in `endpoint`"),
                                                argument("URL", "Where calls are posted")},
                                               {option("--name", "NAME", "A new name")})};
}

Command webhook_commands() {
  constexpr Parameter events =
      option("--events", "A,B", "Such as run.parked (default: those of batches and run sets)",
             Parameter::Count::any);
  std::vector<Command> commands = endpoint_commands<Webhooks>(
      {argument("URL", "Where events are posted"), events},
      {events, flag("--enable", "Send it events again"), flag("--disable", "Send it no events")});
  commands.push_back(
      {"deliveries",
       "List what was sent, newest first",
       {argument("ID", "Only this webhook's", Parameter::Count::optional), limit_option, json_flag},
       list_deliveries});
  return {.name = "webhooks", .summary = "Have events posted to your URLs", .commands = std::move(commands)};
}

}  // namespace otium::cli
