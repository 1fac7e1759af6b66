#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>

namespace otium::store {

// Several texts in one sealed value, each after its length. A field that is missing at the end reads as
// empty, so a later version can add one.
inline std::string pack_fields(std::initializer_list<std::string_view> fields) {
  std::size_t bytes = 0;
  for (const std::string_view field : fields) bytes += sizeof(std::uint32_t) + field.size();
  std::string packed;
  packed.reserve(bytes);
  for (const std::string_view field : fields) {
    const auto length = static_cast<std::uint32_t>(field.size());
    packed.append(reinterpret_cast<const char*>(&length), sizeof length).append(field);
  }
  return packed;
}

inline std::string_view take_field(std::string_view& packed) {
  std::uint32_t length = 0;
  if (packed.size() < sizeof length) return {};
  std::memcpy(&length, packed.data(), sizeof length);
  const std::string_view field = packed.substr(sizeof length, length);
  packed.remove_prefix(sizeof length + field.size());
  return field;
}

}  // namespace otium::store
