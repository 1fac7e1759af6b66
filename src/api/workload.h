#pragma once

#include <cstdint>

namespace otium::api {

// Each kind of request has threads of its own. So an account can still read and cancel while its slow
// requests wait for each other.
enum class Workload : std::uint8_t {
  light,
  heavy,          // reads a whole file or run set, or parses a large document
  workflow_test,  // runs an engine of its own
  probe,  // a monitor's check, which no limit refuses. Threads are shared out by route, not by account
};

}  // namespace otium::api
