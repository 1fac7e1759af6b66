#include "backend/dialects/anthropic_reply.h"

#include <algorithm>
#include <string>
#include <utility>

namespace otium::backend {
namespace {

// Any stop that is not known to leave a whole answer counts as cut off.
std::string_view finish_reason_of(std::string_view stop_reason) {
  if (stop_reason == "end_turn" || stop_reason == "stop_sequence") return "stop";
  if (stop_reason == "tool_use") return "tool_calls";
  return stop_reason == "refusal" ? "content_filter" : "length";
}

Json to_tool_call(const Json& block) {
  const Json function = Json::object({{"name", block["name"]}, {"arguments", block["input"].dump()}});
  return Json::object({{"id", block["id"]}, {"type", "function"}, {"function", function}});
}

Json to_assistant_message(const Json& blocks) {
  std::string text;
  std::string thinking;
  Json tool_calls;
  for (const Json& block : blocks.elements()) {
    const std::string_view type = block["type"].text();
    if (type == "text") text += block["text"].text();
    if (type == "thinking") thinking += block["thinking"].text();
    if (type == "tool_use") tool_calls.push_back(to_tool_call(block));
  }
  Json message = Json::object({{"role", "assistant"}});
  message.set("content", text.empty() ? Json() : Json(std::move(text))).set("refusal", nullptr);
  if (!thinking.empty()) message.set("reasoning_content", std::move(thinking));
  if (!tool_calls.is_null()) message.set("tool_calls", std::move(tool_calls));
  return message;
}

// Anthropic's `input_tokens` leaves out those that were read from the cache or written to it.
Json to_openai_usage(const Json& usage) {
  const auto count = [](const Json& number) {
    constexpr std::int64_t safe_to_add = std::int64_t{1} << 60;
    return std::clamp<std::int64_t>(number.integer().value_or(0), 0, safe_to_add);
  };
  const std::int64_t read = count(usage["cache_read_input_tokens"]);
  const std::int64_t written = count(usage["cache_creation_input_tokens"]);
  const std::int64_t input = count(usage["input_tokens"]) + read + written;
  const std::int64_t output = count(usage["output_tokens"]);
  const std::int64_t thinking = count(usage["output_tokens_details"]["thinking_tokens"]);
  return Json::object(
      {{"prompt_tokens", input},
       {"completion_tokens", output},
       {"total_tokens", input + output},
       {"prompt_tokens_details", Json::object({{"cached_tokens", read}, {"cache_write_tokens", written}})},
       {"completion_tokens_details", Json::object({{"reasoning_tokens", thinking}})}});
}

}  // namespace

Json to_chat_completion(const Json& message) {
  const Json choice = Json::object({{"index", 0},
                                    {"message", to_assistant_message(message["content"])},
                                    {"logprobs", nullptr},
                                    {"finish_reason", finish_reason_of(message["stop_reason"].text())}});
  return Json::object({{"id", message["id"]},
                       {"object", "chat.completion"},
                       {"created", 0},
                       {"model", message["model"]},
                       {"choices", Json::array({choice})},
                       {"usage", to_openai_usage(message["usage"])}});
}

}  // namespace otium::backend
