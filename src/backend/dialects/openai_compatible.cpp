#include "backend/dialects/openai_compatible.h"

#include <utility>

#include <fmt/core.h>

#include "backend/answer_reply.h"
#include "backend/content_parts.h"
#include "backend/embeddings.h"
#include "backend/error_reply.h"
#include "backend/reasoning_effort.h"
#include "backend/schema_forms.h"
#include "backend/schema_limits.h"
#include "backend/urls.h"
#include "base/text.h"
#include "estimate/tokens.h"

namespace otium::backend {
namespace {

constexpr std::int64_t fewest_tokens_to_think = 256;

// A product's `request` sets `reasoning_effort` for every endpoint, but only chat completions have that
// field.
void move_reasoning_effort(plan::Endpoint endpoint, Json& body) {
  if (endpoint == plan::Endpoint::chat || !body.find("reasoning_effort")) return;
  if (endpoint == plan::Endpoint::responses) {
    Json reasoning = body["reasoning"].is_object() ? body["reasoning"] : Json::object();
    body.set("reasoning", reasoning.set("effort", body["reasoning_effort"]));
  }
  body.erase("reasoning_effort");
}

}  // namespace

http::Call OpenAiCompatible::make_request(const Server& server, std::string_view method,
                                          std::string_view path) const {
  http::Call call{.method = std::string(method),
                  .url = api_url(server.url, path),
                  .timeout = server.timeout,
                  .ca_file = std::string(server.ca_file)};
  if (!server.api_key.empty()) call.headers = {{"Authorization", fmt::format("Bearer {}", server.api_key)}};
  return call;
}

http::Call OpenAiCompatible::make_call(const Target& target, Json body, const Json* schema) const {
  body.set("model", target.model);
  // With any of these the reply would not be the whole answer.
  for (const auto* field : {"stream", "stream_options", "background"}) body.erase(field);
  move_reasoning_effort(target.endpoint, body);
  if (target.requests_flex) body.set("service_tier", "flex");
  if (Json* messages = body.find("messages"); messages && !target.is_passthrough && !accepts_pdf_as_image())
    convert_pdf_parts(*messages);
  adapt_body(target, body);
  if (target.omits(OptionalParameter::max_tokens)) move_token_limit(target, body, "max_completion_tokens");
  if (!adds_schema(target.endpoint, body, schema)) schema = nullptr;
  if (schema && target.schema_form >= SchemaForm::json_object) {
    ask_in_prompt(body, *std::exchange(schema, nullptr), target.schema_form);
  }

  http::Call call = make_request(target.server, "POST", plan::path_of(target.endpoint));
  if (std::optional<std::string> url = model_url(target)) call.url = *std::move(url);
  if (target.endpoint == plan::Endpoint::embeddings) call.extra_reply_bytes = most_bytes_of_vectors(body);
  if (target.requests_flex) call.timeout = extend_timeout(call.timeout, flex_timeout);
  call.body.reserve(2048);
  body.dump_to(call.body);
  if (!schema) return call;

  call.body.pop_back();
  if (target.schema_form == SchemaForm::strict) {
    append_response_format(call.body, fit_strict_mode(*schema).value_or(*schema), true);
  } else {
    ask_for_schema(call.body, *schema);
  }
  call.body.push_back('}');
  return call;
}

CallResult OpenAiCompatible::read_reply(const Target& target, http::Reply reply,
                                        std::size_t request_bytes) const {
  if (!reply.succeeded()) return read_error_reply(target, reply, request_bytes);
  return read_answer_reply(target, std::move(reply), request_bytes);
}

http::Call OpenAiCompatible::make_root_request(const Server& server, std::string_view path) const {
  http::Call call = make_request(server, "GET", "/v1");
  call.url = root_url(server.url, path);
  return call;
}

http::Call OpenAiCompatible::make_health_check(const Server& server) const {
  const std::string_view path = health_path();
  http::Call call =
      path.empty() ? make_request(server, "GET", "/v1/models") : make_root_request(server, path);
  call.timeout = health_timeout;
  return call;
}

std::optional<std::string> OpenAiCompatible::read_health(const http::Reply& reply) const {
  return read_known_health_check(reply);
}

void OpenAiCompatible::ask_for_schema(std::string& body, const Json& schema) const {
  append_response_format(body, schema, false);
}

void OpenAiCompatible::append_response_format(std::string& body, const Json& schema, bool strict) {
  body += R"(,"response_format":{"type":"json_schema","json_schema":{"name":"output",)";
  if (strict) body += R"("strict":true,)";
  body += R"("schema":)";
  schema.dump_to(body);
  body += "}}";
}

void OpenAiCompatible::move_token_limit(const Target& target, Json& body, std::string_view field) {
  if (target.endpoint != plan::Endpoint::chat) return;
  Json limit = body["max_completion_tokens"].is_null() ? body["max_tokens"] : body["max_completion_tokens"];
  body.erase("max_tokens");
  body.erase("max_completion_tokens");
  if (!limit.is_null()) body.set(field, std::move(limit));
}

void OpenAiCompatible::set_cache_salt(const Target& target, Json& body) {
  if (!target.cache_salt.empty()) body.set("cache_salt", target.cache_salt);
}

void OpenAiCompatible::skip_thinking_without_room(const Target& target, Json& body) {
  if (target.endpoint != plan::Endpoint::chat || body.find("chat_template_kwargs")) return;
  if (!to_lower(target.model).contains("qwen3")) return;
  if (estimate::stated_token_limit(body).value_or(fewest_tokens_to_think) >= fewest_tokens_to_think) return;
  body.set("chat_template_kwargs", Json::object({{"enable_thinking", false}}));
}

void OpenAiCompatible::set_template_reasoning(Json& body) {
  const std::string effort(to_basic_effort(body["reasoning_effort"].text()));
  if (effort.empty()) return;
  const bool is_enabled = effort != "none";
  Json arguments = Json::object({{"enable_thinking", is_enabled}});
  if (is_enabled) {
    body.set("reasoning_effort", effort);
    arguments.set("reasoning_effort", effort);
  } else {
    body.erase("reasoning_effort");  // Older servers reject `none`.
  }
  for (const auto& [name, value] : body["chat_template_kwargs"].members()) arguments.set(name, value);
  if (!arguments.find("thinking"))
    arguments.set("thinking", arguments["enable_thinking"]);  // DeepSeek's name
  body.set("chat_template_kwargs", std::move(arguments));
}

}  // namespace otium::backend
