#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/json.h"

// The one count of tokens, for wherever a model server has not given its own.
namespace otium::estimate {

inline constexpr std::int64_t bytes_per_token = 4;

// Models scale a picture to a size of their own, so its tokens do not follow its bytes.
inline constexpr std::int64_t tokens_of_image = 1000;

constexpr std::int64_t text_tokens(std::size_t bytes) {
  return (static_cast<std::int64_t>(bytes) + bytes_per_token - 1) / bytes_per_token;
}

// The tokens that a model reads for this body: all its names and values by their length, and its attachments.
std::int64_t request_tokens(const Json& body);

// The most tokens that the body lets a model write, or a guess where it sets no limit.
std::int64_t answer_token_limit(const Json& body);
std::optional<std::int64_t> stated_token_limit(const Json& body);  // the same, without a guess

// The tokens of a part of a message that holds a picture, a sound or a file, inline or by its address.
// Nullopt for any other value.
std::optional<std::int64_t> attachment_tokens(const Json& part);

// Whether a part of a message with this `type` is such an attachment.
bool is_attachment_type(std::string_view type);

}  // namespace otium::estimate
