#include "service/admin/tools.h"

#include "api/guards.h"
#include "api/lists.h"
#include "api/routes.h"

namespace otium::api {
namespace {

Json describe_tool(const store::ToolRecord& tool, const PublicIds& ids) {
  return Json::object({{"id", ids.encode(IdKind::tool, tool.id)},
                       {"name", tool.name},
                       {"url", tool.destination.url},
                       {"description", tool.description},
                       {"created_at", rfc3339(tool.created_at)}});
}

Json tool_reply(const store::ToolRecord& tool, const PublicIds& ids) {
  return Json::object({{"endpoint", describe_tool(tool, ids)}});
}

// A secret is shown only in the reply to the request that made it.
Json tool_reply_with_secret(const store::ToolRecord& tool, const PublicIds& ids) {
  return tool_reply(tool, ids).set("secret", tool.destination.secret);
}

Result<service::ToolSettings> tool_settings(const Json& body) {
  service::ToolSettings settings;
  settings.name = TRY(optional_text(body, "name"));
  settings.url = TRY(optional_text(body, "url"));
  settings.description = TRY(optional_text(body, "description"));
  return settings;
}

Result<Response> create_tool(const Request& request) {
  const Json body = TRY(request.json());
  TRY(allow_only(body, {"name", "url", "description"}));
  const service::ToolSettings settings = TRY(tool_settings(body));
  const auto created =
      TRY(service::create_tool(request.context, request.account, settings, idempotency_key(request)));
  return respond(tool_reply_with_secret(created, request.ids()), 201);
}

Result<Response> list_tools(const Request& request) {
  const auto read_page = [&context = request.context,
                          account = request.account](const store::ToolRecord* last) {
    return service::list_tools(context, account, last != nullptr ? last->name : "", rows_in_streamed_page);
  };
  return stream_pages<store::ToolRecord>(
      "endpoints", read_page, [&ids = request.ids()](const auto& tool) { return describe_tool(tool, ids); });
}

Result<Response> get_tool(const Request& request) {
  const Id tool = TRY(request.id(IdKind::tool));
  const auto found = TRY(service::get_tool(request.context, request.account, tool));
  return respond(tool_reply(found, request.ids()));
}

Result<Response> update_tool(const Request& request) {
  const Id tool = TRY(request.id(IdKind::tool));
  const Json body = TRY(request.json());
  TRY(allow_only(body, {"name", "url", "description", "expected"}));
  const service::ToolSettings settings = TRY(tool_settings(body));
  const auto is_as_expected = [&](const store::ToolRecord& found) {
    return check_expected_fields(body, describe_tool(found, request.ids()));
  };
  const auto updated =
      TRY(service::update_tool(request.context, request.account, tool, settings, is_as_expected));
  return respond(tool_reply(updated, request.ids()));
}

Result<Response> rotate_tool_secret(const Request& request) {
  const Id tool = TRY(request.id(IdKind::tool));
  const auto rotated =
      TRY(service::update_tool(request.context, request.account, tool, {.new_secret = true}));
  return respond(tool_reply_with_secret(rotated, request.ids()));
}

Result<Response> delete_tool(const Request& request) {
  const Id tool = TRY(request.id(IdKind::tool));
  TRY(service::delete_tool(request.context, request.account, tool));
  return respond(Json::object({{"id", request.ids().encode(IdKind::tool, tool)}, {"deleted", true}}));
}

}  // namespace

void add_tool_routes(Router& router) {
  router.add("POST", "/v1/tools", create_tool);
  router.add("GET", "/v1/tools", list_tools);
  router.add("GET", "/v1/tools/{id}", get_tool);
  router.add("PATCH", "/v1/tools/{id}", update_tool);
  router.add("DELETE", "/v1/tools/{id}", delete_tool);
  router.add("POST", "/v1/tools/{id}/rotate", rotate_tool_secret);
}

}  // namespace otium::api
