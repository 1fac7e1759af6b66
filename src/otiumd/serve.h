#pragma once

#include "base/result.h"
#include "config/config.h"

namespace otium::otiumd {

// Serves until SIGTERM or SIGINT, then drains. Call it before any other thread exists.
Result<> serve(const config::Config& config);

}  // namespace otium::otiumd
