#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "http/message.h"

namespace otium::backend {

// What a provider counts against a model's limits. Anthropic limits input and output apart.
enum class Metered : std::uint8_t { requests, tokens, input_tokens, output_tokens };
inline constexpr std::size_t metered_count = 4;

// What the headers of one reply say of those limits.
struct RateReport {
  struct Reading {
    std::optional<std::int64_t> limit;  // for a minute
    std::optional<std::int64_t> remaining;
  };
  std::array<Reading, metered_count> readings;  // by Metered
  bool is_empty = true;
  bool is_daily_limit_reached = false;  // A daily limit does not pace calls, and pauses them once reached.

  auto& operator[](Metered what) { return readings[static_cast<std::size_t>(what)]; }
  auto& operator[](Metered what) const { return readings[static_cast<std::size_t>(what)]; }
};

// Reads every limit as a minute's. `Dialect::read_rate_limits` corrects that where it is wrong.
RateReport read_rate_report(const http::Headers& rate_headers);

}  // namespace otium::backend
