#pragma once

#include <cstdint>

namespace otium::engine {

// Totals since the start, and the present load.
struct Statistics {
  std::int64_t calls = 0;
  std::int64_t answers = 0;
  std::int64_t setbacks = 0;
  std::int64_t commits = 0;
  std::int64_t failed_commits = 0;
  std::int64_t calls_in_flight = 0;
  std::int64_t resident_runs = 0;
};

}  // namespace otium::engine
