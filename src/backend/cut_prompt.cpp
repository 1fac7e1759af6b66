#include "backend/cut_prompt.h"

#include <cctype>

#include <fmt/core.h>

#include "backend/error_body.h"

namespace otium::backend {
namespace {

// No context is smaller, so a lower count is a proxy's invention.
constexpr std::int64_t smallest_context = 1000;
constexpr std::int64_t most_words_to_a_token = 2;
constexpr std::size_t suspicious_bytes_to_a_token = 8;

std::int64_t count_words(const Json& value) {
  std::int64_t words = 0;
  bool in_word = false;
  for (const unsigned char byte : value.text()) {
    const bool is_letter = byte >= 0x80 || std::isalnum(byte) != 0;
    words += is_letter && !in_word ? 1 : 0;
    in_word = is_letter || (in_word && byte > ' ');
  }
  for (const Json& element : value.elements()) words += count_words(element);
  // A chat template may leave out the reasoning in an assistant's earlier turns.
  if (value.is_object() && value["role"].text() != "assistant")
    words += count_words(value["content"]) + count_words(value["text"]);
  return words;
}

}  // namespace

bool may_be_cut(const core::Usage& usage, std::size_t request_bytes) {
  return !usage.estimated && usage.input_tokens >= smallest_context &&
         request_bytes / suspicious_bytes_to_a_token > static_cast<std::size_t>(usage.input_tokens);
}

std::optional<core::Refusal> find_cut_prompt(const core::Usage& usage, const Json& request) {
  for (const auto* field : {"truncate_prompt_tokens", "truncation", "truncate", "transforms"}) {
    if (request.find(field)) return std::nullopt;  // the user has asked for it
  }
  const std::int64_t words =
      count_words(request["messages"]) + count_words(request["prompt"]) + count_words(request["input"]);
  if (words <= most_words_to_a_token * usage.input_tokens) return std::nullopt;

  constexpr int status = 400;
  ErrorBody error(status,
                  fmt::format("the server cut the prompt: it read {} tokens of {} words; raise its context "
                              "length, or shorten the prompt",
                              usage.input_tokens, words));
  error.code = "context_length_exceeded";
  return core::Refusal{.reason = Reason::context_overflow,
                       .detail = error.message,
                       .http_status = status,
                       .response = error.as_openai()};
}

}  // namespace otium::backend
