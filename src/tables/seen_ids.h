#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <boost/unordered/unordered_flat_map.hpp>

namespace otium::tables {

// Remembers the line on which each id first stood, in about 30 bytes whatever the id's length. Only a 64-bit
// hash is kept, so one in ten million files of the largest size has two ids that are taken for the same.
class SeenIds {
 public:
  // Gives the line on which the same id stood earlier, if there is one.
  std::optional<std::int64_t> add(std::string_view id, std::int64_t line) {
    const auto [entry, is_new] = lines_.emplace(std::hash<std::string_view>{}(id), line);
    return is_new ? std::nullopt : std::optional(entry->second);
  }

 private:
  boost::unordered_flat_map<std::size_t, std::int64_t> lines_;
};

}  // namespace otium::tables
