#pragma once

#include <cstddef>
#include <string_view>

#include "backend/dialect.h"

// Anthropic, and OpenAI from GPT-5.6 on, charge for cache writes and read a cached prefix only up to a
// breakpoint that the request marks.
namespace otium::backend {

// How a provider marks a breakpoint: a member of the last content part of the prefix.
struct BreakpointFormat {
  std::string_view key;
  Json value;
  std::size_t min_prefix_bytes = 0;  // A shorter prefix has too few tokens to be cached.
};

// Whether a content part of `messages`, which are in OpenAI's form, has a member named `key`.
bool has_cache_breakpoint(const Json& messages, std::string_view key);

// Marks the end of the first `target.fixed_bytes` of text in `messages`, and the end of `target.shared` if
// that is much longer. Splits a text that spans a breakpoint into two parts.
void add_cache_breakpoints(Json& messages, const Target& target, const BreakpointFormat& format);

}  // namespace otium::backend
