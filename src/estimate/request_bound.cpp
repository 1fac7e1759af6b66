#include "estimate/request_bound.h"

#include <algorithm>
#include <array>

#include "estimate/tokens.h"

namespace otium::estimate {
namespace {

// Text that the server adds: its chat template, and its instructions for tools and for structured output.
constexpr std::int64_t max_template_tokens = 48;
constexpr std::int64_t max_tool_instruction_tokens = 768;
constexpr std::int64_t max_schema_instruction_tokens = 256;

// Quotes, separators and spaces around a JSON value, where a server prints tools or a schema into the prompt.
constexpr std::int64_t punctuation_bytes = 3;

constexpr std::int64_t max_image_tokens = 16'384;
constexpr std::int64_t max_context_tokens = 1'048'576;

// These keep every product within 64 bits. No provider accepts more.
constexpr std::int64_t max_choice_count = 1 << 20;
constexpr std::int64_t max_stated_output_limit = std::int64_t{1} << 32;

constexpr std::array output_limit_fields{"max_tokens", "max_completion_tokens", "max_output_tokens"};

// A file or a sound that the request only refers to can fill the context window.
std::int64_t bound_attachment(const Json& part) {
  if (part["type"].text().contains("image")) {
    const Json& image = part["image_url"];
    const std::string_view url = image.is_string() ? image.text() : image["url"].text();
    if (!url.starts_with("data:application/pdf")) return max_image_tokens;
  }
  const std::string encoded = part.dump();
  const bool is_inline = encoded.contains(";base64,") || part.find("input_audio");
  return is_inline ? std::min(max_image_tokens + std::ssize(encoded), max_context_tokens)
                   : max_context_tokens;
}

// No tokenizer produces more than one token for each byte.
std::int64_t bound_value(const Json& value) {
  if (attachment_tokens(value)) return bound_attachment(value);
  std::int64_t tokens = punctuation_bytes + std::ssize(value.text()) + std::ssize(value.digits());
  for (const Json& element : value.elements()) tokens += bound_value(element);
  for (const auto& [key, member] : value.members()) tokens += std::ssize(key) + bound_value(member);
  return tokens;
}

std::int64_t bound_prompt(const Json& body, const Json* schema) {
  if (body.find("previous_response_id") || body.find("conversation")) return max_context_tokens;
  std::int64_t tokens = max_template_tokens;
  for (const auto& [key, member] : body.members()) {
    if (member.digits().empty()) tokens += bound_value(member);  // A number is a parameter, not text.
  }
  if (body.find("tools") || body.find("functions")) tokens += max_tool_instruction_tokens;
  if (schema || body.find("response_format") || body.find("text")) tokens += max_schema_instruction_tokens;
  return tokens + (schema ? bound_value(*schema) : 0);
}

std::int64_t count_choices(plan::Endpoint endpoint, const Json& body) {
  if (endpoint == plan::Endpoint::embeddings) return 0;
  const auto read_count = [&](std::string_view field) {
    return static_cast<std::int64_t>(std::clamp<double>(body[field].real().value_or(1), 1, max_choice_count));
  };
  // A list of numbers is one tokenized prompt. Any other list has a prompt in each element.
  const auto& prompts = body["prompt"].elements();
  const std::int64_t prompt_count = prompts.empty() || prompts.front().integer() ? 1 : std::ssize(prompts);
  return std::min(std::max(read_count("n"), read_count("best_of")) * prompt_count, max_choice_count);
}

// Servers differ in which field takes precedence, and some read a negative limit as unlimited.
std::optional<std::int64_t> read_output_limit(const Json& body) {
  std::optional<std::int64_t> limit;
  for (const char* field : output_limit_fields) {
    if (body[field].is_null()) continue;
    const double value = body[field].real().value_or(-1);
    if (value < 0) return std::nullopt;
    limit = std::max(limit.value_or(0),
                     static_cast<std::int64_t>(std::min<double>(value, max_stated_output_limit)));
  }
  return limit;
}

}  // namespace

RequestBound compute_request_bound(plan::Endpoint endpoint, const Json& body, const Json* schema) {
  return {.prompt_tokens = bound_prompt(body, schema),
          .choice_count = count_choices(endpoint, body),
          .stated_output_limit = read_output_limit(body),
          .thinking_budget = std::clamp<std::int64_t>(body["thinking"]["budget_tokens"].integer().value_or(0),
                                                      0, max_context_tokens)};
}

void add_output_limit(plan::Endpoint endpoint, Json& body, std::int64_t token_count) {
  if (endpoint == plan::Endpoint::embeddings || read_output_limit(body)) return;
  for (const char* field : output_limit_fields) body.erase(field);
  body.set(endpoint == plan::Endpoint::responses ? "max_output_tokens" : "max_tokens", token_count);
}

}  // namespace otium::estimate
