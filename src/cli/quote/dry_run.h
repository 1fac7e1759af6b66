#pragma once

#include <cstdint>

#include "base/json.h"
#include "cli/command.h"

namespace otium::cli {

// Prints an estimate, given as `estimate::to_json` makes it. `calls_at_once` is how many calls the backend is
// taken to serve side by side. Fails if a row is bad, as the real run would.
Result<> report_dry_run(const Arguments& arguments, Json estimate, std::int64_t calls_at_once);

}  // namespace otium::cli
