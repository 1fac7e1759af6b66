#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace otium::plan {

// The route of OpenAI's API that a model step is written for. A dialect may send it elsewhere.
enum class Endpoint : std::uint8_t { chat, completions, embeddings, responses };

// In the order of Endpoint.
inline constexpr auto endpoint_paths = std::to_array<std::string_view>(
    {"/v1/chat/completions", "/v1/completions", "/v1/embeddings", "/v1/responses"});

constexpr std::string_view path_of(Endpoint endpoint) {
  return endpoint_paths.at(static_cast<std::size_t>(endpoint));
}

constexpr std::optional<Endpoint> find_endpoint(std::string_view path) {
  for (std::size_t index = 0; index < endpoint_paths.size(); ++index) {
    if (endpoint_paths.at(index) == path) return static_cast<Endpoint>(index);
  }
  return std::nullopt;
}

}  // namespace otium::plan
