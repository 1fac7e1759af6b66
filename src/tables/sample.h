#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace otium::tables {

// Chooses rows at random, in 24 bytes a row. The choice follows from the seed and the rows' ids and groups
// alone, and a larger sample contains every smaller one.
class Sampler {
 public:
  explicit Sampler(std::int64_t seed) : seed_(seed) {}

  // The groups take turns, so each gives as many rows as the others until it runs out.
  void add(std::string_view id, std::string_view group = {});

  // For each row, in the order in which they were added, whether it is among the `size` chosen.
  std::vector<bool> choose(std::int64_t size) &&;

 private:
  struct Ticket {
    std::uint64_t group = 0;
    std::uint64_t lot = 0;
    std::uint32_t turn = 0;  // how many rows of its group have a lower lot
    std::uint32_t row = 0;
  };

  std::int64_t seed_;
  std::vector<Ticket> tickets_;
};

// The refusal of a column to stratify by that is empty in every row.
Failure no_values_under(std::string_view column);

}  // namespace otium::tables
