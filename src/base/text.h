#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace otium {

std::string_view trim(std::string_view text);  // ASCII white space
std::string to_lower(std::string_view text);   // ASCII letters
std::optional<std::int64_t> parse_integer(std::string_view text);

// The offset of the first byte that is not UTF-8.
std::optional<std::size_t> find_invalid_utf8(std::string_view text);
std::size_t count_characters(std::string_view utf8);

// At most `max_bytes` of `text` as valid UTF-8, for quoting foreign bytes in a message.
std::string excerpt(std::string_view text, std::size_t max_bytes = 200);

// The candidate that `word` is probably a misspelling of.
std::optional<std::string> near_miss(std::string_view word, std::span<const std::string> candidates);

std::string format_bytes(std::int64_t bytes);  // "412 B", "8 MiB"

}  // namespace otium
