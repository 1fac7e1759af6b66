#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/json.h"

// A reply with embeddings may hold millions of numbers: too many bytes for the usual limit on a reply, and
// too many values to parse into one tree.
namespace otium::backend {

// How large the vectors that this request asks for may be, as text.
std::size_t most_bytes_of_vectors(const Json& request);

// Checks all of a reply, and gives it with each "embedding" list left empty.
std::expected<Json, JsonError> parse_without_vectors(std::string_view reply);

// Puts valid JSON on one line without parsing it.
std::string on_one_line(std::string json);

}  // namespace otium::backend
