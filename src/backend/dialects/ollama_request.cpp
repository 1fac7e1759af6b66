#include "backend/dialects/ollama_request.h"

#include <array>
#include <map>
#include <string>
#include <utility>

#include "backend/content_parts.h"
#include "backend/reasoning_effort.h"
#include "backend/schema_forms.h"
#include "backend/schema_limits.h"

namespace otium::backend {
namespace {

// Read from the top level of a body, or from its `options`.
constexpr auto ollama_option_names =
    std::to_array<std::string_view>({"temperature", "top_p", "top_k", "min_p", "seed", "frequency_penalty",
                                     "presence_penalty", "repeat_penalty", "repeat_last_n", "num_ctx"});

void copy_field(const Json& source, std::string_view field, Json& destination) {
  if (const Json& value = source[field]; !value.is_null()) destination.set(field, value);
}

Json make_chat_options(const Json& body) {
  Json options = Json::object({{"temperature", 1}, {"top_p", 1}});  // OpenAI's defaults
  for (const std::string_view name : ollama_option_names) {
    copy_field(body["options"], name, options);
    copy_field(body, name, options);
  }
  const Json& limit = body[body["max_completion_tokens"].is_null() ? "max_tokens" : "max_completion_tokens"];
  if (!limit.is_null()) options.set("num_predict", limit);
  if (const Json& stop = body["stop"]; !stop.is_null())
    options.set("stop", stop.is_array() ? stop : Json::array({stop}));
  return options;
}

Json to_ollama_tool_call(const Json& call) {
  const Json& function = call["function"];
  const Json arguments = parse_json(function["arguments"].text()).value_or(function["arguments"]);
  Json translated =
      Json::object({{"function", Json::object({{"name", function["name"]}, {"arguments", arguments}})}});
  copy_field(call, "id", translated);
  return translated;
}

Json to_ollama_message(const Json& message) {
  std::string text(message["content"].text());
  Json::Array images;
  for (const Json& part : message["content"].elements()) {
    if (const std::optional<DataUrl> image = parse_data_url(get_image_url(part))) {
      images.emplace_back(image->base64);
    } else {
      text.append(text.empty() ? "" : "\n\n").append(part["text"].text());
    }
  }
  const std::string_view role = message["role"].text();
  Json translated = Json::object({{"role", role == "developer" ? "system" : role}});
  translated.set("content", std::move(text));
  if (!images.empty()) translated.set("images", std::move(images));
  if (message["reasoning"].is_string()) translated.set("thinking", message["reasoning"]);
  Json tool_calls;
  for (const Json& call : message["tool_calls"].elements()) tool_calls.push_back(to_ollama_tool_call(call));
  if (!tool_calls.is_null()) translated.set("tool_calls", std::move(tool_calls));
  return translated;
}

// Chat templates identify a tool's result by the tool's name.
Json::Array to_ollama_messages(const Json& messages) {
  Json::Array translated;
  std::map<std::string_view, std::string_view> tool_names_by_call_id;
  for (const Json& message : messages.elements()) {
    translated.push_back(to_ollama_message(message));
    for (const Json& call : message["tool_calls"].elements())
      tool_names_by_call_id[call["id"].text()] = call["function"]["name"].text();
    if (const Json& id = message["tool_call_id"]; id.is_string())
      translated.back().set("tool_call_id", id).set("tool_name", tool_names_by_call_id[id.text()]);
  }
  return translated;
}

Json to_ollama_format(const Json& response_format) {
  if (response_format["type"].text() == "json_object") return "json";
  return response_format["json_schema"]["schema"];
}

Json to_ollama_think(const Json& body) {
  const Json& own_effort = body["reasoning_effort"];
  const std::string_view effort = (own_effort.is_null() ? body["reasoning"]["effort"] : own_effort).text();
  if (effort.empty()) return body["think"];
  return effort == "none" ? Json(false) : Json(to_basic_effort(effort));
}

}  // namespace

bool has_native_ollama_form(const Json& messages) {
  const auto is_unsupported_part = [](const Json& part) {
    const std::optional<DataUrl> image = parse_data_url(get_image_url(part));
    return image ? !image->media_type.starts_with("image/") : !part["text"].is_string();
  };
  const auto has_invalid_content = [](const Json& message) {
    const Json& content = message["content"];
    return !content.is_string() && !content.is_array() && message["tool_calls"].elements().empty();
  };
  // Without messages, /api/chat only loads the model. The compatible route reports the error.
  return !messages.elements().empty() && std::ranges::none_of(messages.elements(), has_invalid_content) &&
         !has_content_part(messages, is_unsupported_part);
}

Json to_ollama_chat_request(const Target& target, Json body, const Json* schema) {
  if (!adds_schema(target.endpoint, body, schema)) schema = nullptr;
  if (schema && target.schema_form >= SchemaForm::json_object)
    ask_in_prompt(body, *std::exchange(schema, nullptr), target.schema_form);

  // With `shift`, Ollama discards the start of the prompt when the answer reaches the end of the context.
  const bool may_truncate = body["truncate"].is_true();
  Json request = Json::object({{"model", target.model},
                               {"stream", false},
                               {"truncate", may_truncate},
                               {"shift", may_truncate},
                               {"options", make_chat_options(body)}});
  request.set("messages", to_ollama_messages(body["messages"]));
  if (body["tool_choice"].text() != "none") copy_field(body, "tools", request);
  copy_field(body, "logprobs", request);
  copy_field(body, "top_logprobs", request);
  if (Json think = to_ollama_think(body); !think.is_null()) request.set("think", std::move(think));
  if (Json format = schema ? fit_gbnf(*schema) : to_ollama_format(body["response_format"]); !format.is_null())
    request.set("format", std::move(format));
  return request;
}

Json to_ollama_embed_request(const Json& body) {
  Json request = Json::object({{"truncate", body["truncate"].is_true()}});
  copy_field(body, "input", request);
  copy_field(body, "dimensions", request);
  Json options;
  copy_field(body["options"], "num_ctx", options);
  copy_field(body, "num_ctx", options);
  if (!options.is_null()) request.set("options", std::move(options));
  return request;
}

}  // namespace otium::backend
