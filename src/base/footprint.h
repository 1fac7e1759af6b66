#pragma once

#include <cstddef>

#include "base/json.h"

namespace otium {

// About how many bytes of memory a value takes. For a list of small numbers that is twenty times its text.
inline std::size_t footprint_of(const Json& value) {
  std::size_t bytes = sizeof(Json) + value.text().size();
  for (const Json& element : value.elements()) bytes += footprint_of(element);
  for (const auto& [key, member] : value.members())
    bytes += sizeof(std::string) + key.size() + footprint_of(member);
  return bytes;
}

}  // namespace otium
