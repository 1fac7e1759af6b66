#include <span>

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "violation.h"
#include "world.h"

int main(int count, char** values) {
  using namespace otium;
  const std::span arguments(values, static_cast<std::size_t>(count));
  const auto first = count == 3 ? parse_integer(arguments[1]) : std::nullopt;
  const auto seeds = count == 3 ? parse_integer(arguments[2]) : std::nullopt;
  if (!first || !seeds) {
    fmt::print(stderr, "usage: simulate FIRST_SEED SEEDS\n");
    return 2;
  }

  log::set_level(log::Level::off);
  std::int64_t failures = 0;
  for (std::int64_t seed = *first; seed < *first + *seeds; ++seed) {
    try {
      simulation::simulate(static_cast<std::uint64_t>(seed));
    } catch (const simulation::Violation& violation) {
      fmt::print("seed {} broke a promise: {}\n", seed, violation.what());
      ++failures;
    }
  }
  fmt::print("{} of {} seeds kept every promise\n", *seeds - failures, *seeds);
  return failures == 0 ? 0 : 1;
}
