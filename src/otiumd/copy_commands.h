#pragma once

#include <string>

#include "base/result.h"
#include "config/config.h"

namespace otium::otiumd {

// `otiumd backup`: makes `destination` a data folder that `serve` can use as it is.
Result<> back_up(const config::Config& config, const std::string& destination, bool with_keys);

// `otiumd copy`: from the configured data folder, which no server may hold, to PostgreSQL at `url`.
Result<> copy(const config::Config& config, const std::string& url);

}  // namespace otium::otiumd
