#include "backend/embeddings.h"

#include <algorithm>
#include <utility>

namespace otium::backend {
namespace {

constexpr std::size_t most_inputs = 2048;
constexpr std::size_t most_bytes_of_a_vector = std::size_t{3072} * 32;  // a number on each indented line

}  // namespace

std::size_t most_bytes_of_vectors(const Json& request) {
  const Json& input = request["input"];
  const bool is_one = !input.is_array() || input.at(0).is_number();  // a text, or its tokens
  return (is_one ? 1 : std::min(input.elements().size(), most_inputs)) * most_bytes_of_a_vector;
}

std::expected<Json, JsonError> parse_without_vectors(std::string_view reply) {
  constexpr std::string_view key = R"("embedding")";
  constexpr auto absent = std::string_view::npos;
  std::string outline;
  for (std::size_t at = reply.find(key); at != absent; at = reply.find(key)) {
    const std::size_t value = std::min(reply.find_first_not_of(": \t\r\n", at + key.size()), reply.size());
    outline += reply.substr(0, value);
    reply.remove_prefix(value);
    const std::size_t end = reply.starts_with('[') ? reply.find_first_of("]\"") : absent;
    // Whatever is not a flat list stays in the outline, and is judged with it.
    if (end == absent || reply[end] != ']' || !parse_json(reply.substr(0, end + 1))) continue;
    outline += "[]";
    reply.remove_prefix(end + 1);
  }
  return parse_json(outline.append(reply));
}

std::string on_one_line(std::string json) {
  bool is_indentation = false;
  auto kept = json.begin();
  for (const char byte : json) {
    is_indentation = byte == '\n' || byte == '\r' || (is_indentation && (byte == ' ' || byte == '\t'));
    if (!is_indentation) *kept++ = byte;
  }
  json.erase(kept, json.end());

  // Only a string can hold these, and some readers end a line at them.
  for (const auto& [raw, escaped] : {std::pair<std::string_view, std::string_view>("\u0085", "\\u0085"),
                                     {"\u2028", "\\u2028"},
                                     {"\u2029", "\\u2029"}}) {
    std::string rewritten;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = json.find(raw, from)) != std::string::npos; from = at + raw.size())
      rewritten.append(json, from, at - from).append(escaped);
    if (from > 0) json = std::move(rewritten.append(json, from));
  }
  return json;
}

}  // namespace otium::backend
