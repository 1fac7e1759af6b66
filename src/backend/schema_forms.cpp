#include "backend/schema_forms.h"

#include <utility>

#include "backend/error_body.h"

namespace otium::backend {

bool adds_schema(plan::Endpoint endpoint, const Json& body, const Json* schema) {
  return endpoint == plan::Endpoint::chat && schema && schema->is_object() && !body.find("response_format");
}

std::optional<SchemaForm> next_schema_form(SchemaForm refused, const core::Refusal& refusal) {
  const ErrorBody error(refusal.http_status, refusal.response);
  if (refusal.reason != Reason::backend_refused || !error.is_invalid_request()) return std::nullopt;
  const bool is_about_format =
      error.param.starts_with("response_format") ||
      error.says({"response_format", "response format", "json_schema", "json_object", "json mode",
                  "structured output", "output_config.format", "output format", "json schema in format",
                  "grammar is too large", "grammar compilation", "too many optional",
                  "schema is too complex"});
  if (!is_about_format) return std::nullopt;
  switch (refused) {
    case SchemaForm::usual: return error.says({"strict"}) ? SchemaForm::strict : SchemaForm::json_object;
    case SchemaForm::strict: return SchemaForm::json_object;
    case SchemaForm::json_object: return SchemaForm::in_prompt;
    case SchemaForm::in_prompt: break;
  }
  return std::nullopt;
}

// It must have the word JSON, or servers refuse `json_object`.
std::string schema_instruction(const Json& schema) {
  return "Answer with only JSON that fits this JSON Schema:\n" + schema.dump();
}

void ask_in_prompt(Json& body, const Json& schema, SchemaForm form) {
  Json::Array messages = body["messages"].elements();
  // Many chat templates take only one system message.
  if (!messages.empty() && messages[0]["role"].text() == "system" && messages[0]["content"].is_string()) {
    messages[0].set("content",
                    std::string(messages[0]["content"].text()) + "\n\n" + schema_instruction(schema));
  } else {
    messages.insert(messages.begin(),
                    Json::object({{"role", "system"}, {"content", schema_instruction(schema)}}));
  }
  body.set("messages", std::move(messages));
  if (form == SchemaForm::json_object && schema["type"].text() == "object")
    body.set("response_format", Json::object({{"type", "json_object"}}));
}

}  // namespace otium::backend
