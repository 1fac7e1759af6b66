#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "base/time.h"

namespace otium::simulation {

// All the chance in one simulated world. The standard distributions differ between libraries, so a seed
// would.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : generator_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(generator_() % static_cast<std::uint64_t>(high - low + 1));
  }
  Duration between(Duration low, Duration high) { return Duration(between(low.count(), high.count())); }
  bool one_in(std::int64_t times) { return between(1, times) == 1; }

  template <class T>
  const T& pick(const std::vector<T>& choices) {
    return choices[static_cast<std::size_t>(between(0, std::ssize(choices) - 1))];
  }

 private:
  std::mt19937_64 generator_;
};

}  // namespace otium::simulation
