#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace otium::bench {

// A spot market, tick by tick.
struct Trace {
  Duration gap{};
  std::vector<bool> available;
  std::vector<double> prices;  // dollars an hour
  double on_demand_price = 0;

  int ticks() const { return static_cast<int>(available.size()); }
  int ticks_in(Duration duration) const { return static_cast<int>((duration + gap - 1us) / gap); }
};

// The same numbers from the same seed with any standard library, which its distributions do not promise.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }

 private:
  std::mt19937_64 engine_;
};

Trace generate_trace(Dice& dice, bool price_moves);
Result<Trace> read_trace(const std::string& path);

}  // namespace otium::bench
