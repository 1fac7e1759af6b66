#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/result.h"
#include "base/text.h"

namespace otium::fuzz {

// Each target defines this. It must not crash, hang or break an `ensure`.
void try_input(std::string_view input);

// An input is several texts with a line "====" between them. Takes the next.
inline std::string_view take_part(std::string_view& input) {
  constexpr std::string_view separator = "\n====\n";
  const std::string_view part = input.substr(0, input.find(separator));
  input.remove_prefix(part.size() == input.size() ? part.size() : part.size() + separator.size());
  return part;
}

inline void ensure_utf8(std::string_view text) { ensure(!find_invalid_utf8(text), "what we write is UTF-8"); }

inline void ensure_writable(const Json& value) {
  ensure(parse_json(value.dump(), 4 * max_json_depth).has_value(), "what we write as JSON reads back");
}

}  // namespace otium::fuzz
