#include "api/openapi.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "api/outline.h"
#include "base/text.h"
#include "base/yaml.h"

namespace otium::api {
namespace {

Json schema_of(const Json& type);

Json::Array split(std::string_view text, char separator) {
  Json::Array parts;
  for (const auto part : std::views::split(text, separator))
    parts.emplace_back(std::string_view(part.begin(), part.end()));
  return parts;
}

std::optional<std::string_view> without_prefix(std::string_view text, std::string_view word) {
  if (!text.starts_with(word)) return std::nullopt;
  return text.substr(word.size());
}

Json schema_of_type_name(std::string_view name) {
  if (const auto type = without_prefix(name, "maybe "))
    return Json::object({{"anyOf", Json::array({schema_of(*type), schema_of("null")})}});
  if (const auto value = without_prefix(name, "map of "))
    return Json::object({{"type", "object"}, {"additionalProperties", schema_of(*value)}});
  if (const auto entry = without_prefix(name, "page of ")) {
    return schema_of(Json::object({{"object", "string"},
                                   {"data", Json::array({*entry})},
                                   {"first_id", "maybe string"},
                                   {"last_id", "maybe string"},
                                   {"has_more", "boolean"}}));
  }
  if (name.contains('|')) return Json::object({{"type", "string"}, {"enum", split(name, '|')}});
  if (std::isupper(name.front()) != 0)
    return Json::object({{"$ref", "#/components/schemas/" + std::string(name)}});
  if (name == "time") return Json::object({{"type", "string"}, {"format", "date-time"}});
  if (name == "binary") return Json::object({{"type", "string"}, {"format", "binary"}});
  return name == "any" ? Json::object() : Json::object({{"type", name}});
}

Json schema_of(const Json& type) {
  if (type.is_string()) return schema_of_type_name(type.text());
  if (type.is_array()) return Json::object({{"type", "array"}, {"items", schema_of(type.at(0))}});
  Json properties = Json::object();
  Json required = Json::array();
  for (const auto& [name, member] : type.members()) {
    properties.set(name, schema_of(member));
    if (!member.text().starts_with("maybe ") && member.text() != "any") required.push_back(name);
  }
  return Json::object({{"type", "object"}, {"properties", properties}, {"required", required}});
}

Json content_of(std::string_view media_type, const Json& type) {
  return Json::object({{std::string(media_type), Json::object({{"schema", schema_of(type)}})}});
}

Json parameters_of(const Route& route, const Json& query) {
  Json parameters = Json::array();
  const auto add = [&](std::string_view name, std::string_view place, const Json& type) {
    parameters.push_back(Json::object(
        {{"name", name}, {"in", place}, {"required", place == "path"}, {"schema", schema_of(type)}}));
  };
  for (const Json& segment : split(route.pattern, '/')) {
    if (const auto name = without_prefix(segment.text(), "{"))
      add(name->substr(0, name->size() - 1), "path", "string");
  }
  for (const auto& [name, type] : query.members()) add(name, "query", type);
  return parameters;
}

Json responses_of(const Json& outlined) {
  const Json content = outlined.find("gives") != nullptr ? content_of("application/json", outlined["gives"])
                                                         : content_of(outlined["streams"].text(), "binary");
  const Json statuses = outlined["status"].is_null() ? Json::array({200}) : outlined["status"];
  Json responses;
  for (const Json& status : statuses.elements()) {
    responses.set(status.digits(),
                  Json::object({{"description", status == 201 ? "Created" : "Done"}, {"content", content}}));
  }
  return responses.set("default", Json::object({{"description", "Refused or failed"},
                                                {"content", content_of("application/json", "Error")}}));
}

Json describe_operation(const Route& route, const Json& outlined) {
  std::string id = to_lower(outlined["says"].text());
  std::ranges::replace(id, ' ', '_');
  const char* scheme = route.options.access == Access::admin ? "adminKey" : "apiKey";
  const bool open = route.options.access == Access::anyone;
  Json operation = Json::object(
      {{"operationId", id},
       {"summary", outlined["says"]},
       {"tags", Json::array({open ? "operations" : split(route.pattern, '/').at(2)})},
       {"security", open ? Json::array() : Json::array({Json::object({{scheme, Json::array()}})})},
       {"parameters", parameters_of(route, outlined["query"])},
       {"responses", responses_of(outlined)}});
  if (const Json* body = outlined.find("body"))
    operation.set("requestBody", Json::object({{"content", content_of("application/json", *body)}}));
  if (const Json* form = outlined.find("form"))
    operation.set("requestBody", Json::object({{"content", content_of("multipart/form-data", *form)}}));
  return operation;
}

}  // namespace

Json describe_api(const Router& router) {
  const Json outline = yaml::parse(api_outline).root.value().to_json();
  Json paths;
  for (const Route& route : router.routes()) {
    Json methods = paths[route.pattern];
    methods.set(to_lower(route.method),
                describe_operation(route, outline["routes"][route.method + " " + route.pattern]));
    paths.set(route.pattern, std::move(methods));
  }
  Json schemas;
  for (const auto& [name, shape] : outline["shapes"].members()) schemas.set(name, schema_of(shape));
  const Json bearer = Json::object({{"type", "http"}, {"scheme", "bearer"}});
  const Json keys = Json::object({{"apiKey", bearer}, {"adminKey", bearer}});
  return Json::object({{"openapi", "3.1.0"},
                       {"info", Json::object({{"title", "Otium"}, {"version", "1"}})},
                       {"paths", paths},
                       {"components", Json::object({{"schemas", schemas}, {"securitySchemes", keys}})}});
}

}  // namespace otium::api
