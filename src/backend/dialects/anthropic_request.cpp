#include "backend/dialects/anthropic_request.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "backend/cache_breakpoints.h"
#include "backend/dialects/anthropic_prompt.h"
#include "backend/schema_forms.h"
#include "backend/schema_limits.h"

namespace otium::backend {
namespace {

constexpr int default_max_tokens = 4096;  // the field is required, and every model allows this many

constexpr auto translated_fields = std::to_array<std::string_view>(
    {"model", "messages", "max_tokens", "max_completion_tokens", "stop", "user", "response_format",
     "reasoning_effort", "tools", "tool_choice", "parallel_tool_calls"});
constexpr auto omitted_fields = std::to_array<std::string_view>(
    {"temperature", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty", "stream",
     "stream_options", "store", "metadata", "prompt_cache_key"});

bool passes_through(std::string_view field, const Json& value) {
  const bool is_default =
      value.is_null() || (field == "n" && value == 1) || (field == "logprobs" && value == false);
  return !is_default &&
         std::ranges::count(translated_fields, field) + std::ranges::count(omitted_fields, field) == 0;
}

Json to_tool(const Json& tool) {
  const Json& function = tool["function"];
  if (!function.is_object()) return tool;
  Json translated = Json::object({{"name", function["name"]}});
  if (function["description"].is_string()) translated.set("description", function["description"]);
  const Json& parameters = function["parameters"];
  translated.set("input_schema", parameters.is_null() ? Json::object({{"type", "object"}}) : parameters);
  if (function["strict"].is_true()) translated.set("strict", true);
  return translated;
}

Json to_tool_choice(const Json& body) {
  const Json& choice = body["tool_choice"];
  if (choice.text() == "none") return Json::object({{"type", "none"}});
  Json translated = Json::object({{"type", choice.text() == "required" ? "any" : "auto"}});
  if (choice.is_object()) translated.set("type", "tool").set("name", choice["function"]["name"]);
  if (body["parallel_tool_calls"] == false) translated.set("disable_parallel_tool_use", true);
  return translated;
}

void translate_options(const Json& body, Json& request) {
  if (const Json& stop = body["stop"]; !stop.is_null())
    request.set("stop_sequences", stop.is_array() ? stop : Json::array({stop}));
  if (body["user"].is_string()) request.set("metadata", Json::object({{"user_id", body["user"]}}));
  if (body["tools"].elements().empty()) return;
  Json::Array tools;
  std::ranges::transform(body["tools"].elements(), std::back_inserter(tools), to_tool);
  request.set("tools", std::move(tools)).set("tool_choice", to_tool_choice(body));
}

void set_output_config(Json& request, std::string_view key, Json value) {
  if (!request["output_config"].is_object()) request.set("output_config", Json::object());
  request.find("output_config")->set(key, std::move(value));
}

// Anthropic has no effort below `low`, and some of its models cannot disable thinking.
void translate_reasoning_effort(const Target& target, std::string_view effort, Json& request) {
  if (effort.empty()) return;
  set_output_config(request, "effort", effort == "none" || effort == "minimal" ? "low" : effort);
  if (effort == "none" && !request.find("thinking") && !target.omits(OptionalParameter::disabled_thinking))
    request.set("thinking", Json::object({{"type", "disabled"}}));
}

// A prompt with a breakpoint of the user's is left unchanged.
void mark_cached_prefix(const Target& target, Json& messages) {
  const BreakpointFormat format{
      .key = "cache_control", .value = Json::object({{"type", "ephemeral"}}), .min_prefix_bytes = 1024};
  if (!has_cache_breakpoint(messages, format.key)) add_cache_breakpoints(messages, target, format);
}

// Returns what the prompt must say in place of a format that cannot be asked for.
std::string ask_for_format(const Target& target, const Json& body, const Json* schema, Json& request) {
  const Json& own = body["response_format"];
  if (own["type"].text() == "json_object") return "Answer with only a JSON object.";
  if (!adds_schema(target.endpoint, body, schema)) schema = own["json_schema"].find("schema");
  if (!schema || !schema->is_object()) return {};
  std::optional<Json> fitted =
      target.schema_form == SchemaForm::usual ? fit_anthropic(*schema) : std::nullopt;
  if (!fitted) return schema_instruction(*schema);
  set_output_config(request, "format",
                    Json::object({{"type", "json_schema"}, {"schema", *std::move(fitted)}}));
  return {};
}

}  // namespace

Json to_anthropic_request(const Target& target, Json body, const Json* schema) {
  const Json& limit = body[body["max_completion_tokens"].is_null() ? "max_tokens" : "max_completion_tokens"];
  Json request = Json::object(
      {{"model", target.model}, {"max_tokens", limit.is_null() ? Json(default_max_tokens) : limit}});
  for (const auto& [field, value] : body.members()) {
    if (passes_through(field, value)) request.set(field, value);
  }
  translate_options(body, request);
  translate_reasoning_effort(target, body["reasoning_effort"].text(), request);

  if (Json* messages = body.find("messages")) mark_cached_prefix(target, *messages);
  AnthropicPrompt prompt(body["messages"]);
  prompt.add_instruction(ask_for_format(target, body, schema, request));
  std::move(prompt).write_to(request);
  return request;
}

}  // namespace otium::backend
