#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/json.h"

namespace otium::schema {

// A small value that fits `schema`, as far as its keywords can be met one at a time. `seed` picks among the
// values of an enum.
Json make_placeholder(const Json& schema, std::uint64_t seed);

// A short text that a regular expression matches. Its repeats get up to `stretch` more turns in all.
std::string text_matching(std::string_view pattern, std::size_t stretch = 0);

}  // namespace otium::schema
