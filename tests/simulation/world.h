#pragma once

#include <cstdint>

namespace otium::simulation {

// Runs users and one to three engines on one store, in virtual time: first through a storm of faults, then in
// calm beside sick run sets, and at last in health until every item has ended. Throws a Violation when a
// promise is broken.
void simulate(std::uint64_t seed);

}  // namespace otium::simulation
