#include "plan/choice_schema.h"

#include <utility>

namespace otium::plan {
namespace {

// The schema is part of what a stored answer is known by, so it must never change.
constexpr std::string_view title = "otium_one_of";
constexpr const char* field = "answer";

}  // namespace

Json choice_schema(Json::Array texts) {
  const Json choice = Json::object({{"type", "string"}, {"enum", std::move(texts)}});
  return Json::object({{"title", title},
                       {"type", "object"},
                       {"properties", Json::object({{field, choice}})},
                       {"required", Json::array({field})},
                       {"additionalProperties", false}});
}

const Json::Array& choices_in(const Json& schema) {
  static const Json::Array none;
  return schema["title"].text() == title ? schema["properties"][field]["enum"].elements() : none;
}

std::optional<std::string> unwrap_choice(std::string_view answer) {
  const Json wrapped = parse_json(answer).value_or(Json());
  if (wrapped.members().size() != 1 || !wrapped[field].is_string()) return std::nullopt;
  return std::string(wrapped[field].text());
}

}  // namespace otium::plan
