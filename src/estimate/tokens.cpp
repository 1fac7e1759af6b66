#include "estimate/tokens.h"

#include <algorithm>

namespace otium::estimate {
namespace {

constexpr std::int64_t unlimited_answer_tokens = 512;
constexpr std::int64_t most_answer_tokens = 1'000'000;

// Counted in bytes of base64. This is rough: the tokens of a sound or a PDF grow with its size, but far more
// slowly than those of text.
constexpr std::int64_t bytes_per_token_of_file = 100;

bool is_image_type(std::string_view type) { return type == "image_url" || type == "input_image"; }

std::int64_t encoded_bytes(const Json& value) {
  std::int64_t bytes = std::ssize(value.text());
  for (const auto& [key, member] : value.members()) bytes += encoded_bytes(member);
  return bytes;
}

// An attachment counts as the bytes of a text with as many tokens.
std::int64_t bytes_as_text(const Json& value) {
  if (const std::optional<std::int64_t> tokens = attachment_tokens(value)) return *tokens * bytes_per_token;
  std::int64_t bytes = std::ssize(value.text()) + std::ssize(value.digits());
  for (const Json& element : value.elements()) bytes += bytes_as_text(element);
  for (const auto& [key, member] : value.members()) bytes += std::ssize(key) + bytes_as_text(member);
  return bytes;
}

}  // namespace

std::int64_t request_tokens(const Json& body) {
  // The body itself is never an attachment, whatever `type` it claims.
  std::int64_t bytes = 0;
  for (const auto& [key, member] : body.members()) bytes += std::ssize(key) + bytes_as_text(member);
  return bytes / bytes_per_token + 1;
}

std::optional<std::int64_t> stated_token_limit(const Json& body) {
  for (const char* field : {"max_output_tokens", "max_completion_tokens", "max_tokens"}) {
    if (const auto limit = body[field].integer())
      return std::clamp<std::int64_t>(*limit, 0, most_answer_tokens);
  }
  return std::nullopt;
}

std::int64_t answer_token_limit(const Json& body) {
  return stated_token_limit(body).value_or(unlimited_answer_tokens);
}

std::optional<std::int64_t> attachment_tokens(const Json& part) {
  const std::string_view type = part["type"].text();
  // A server may read a message or a text whatever `type` stands beside it.
  if (!is_attachment_type(type) || !part["content"].is_null() || !part["text"].is_null()) return std::nullopt;
  if (is_image_type(type)) return tokens_of_image;
  return std::max(tokens_of_image, encoded_bytes(part) / bytes_per_token_of_file);
}

bool is_attachment_type(std::string_view type) {
  return is_image_type(type) || type == "input_audio" || type == "file" || type == "input_file";
}

}  // namespace otium::estimate
