#pragma once

#include <string>
#include <vector>

#include "config/config.h"

namespace otium::config {

// The flags that stand in for a configuration file, or override it. Each is empty unless it was given.
struct BackendFlags {
  std::string url;                    // --backend: a URL, or "simulated"
  std::string model;                  // --model: NAME or PROVIDER/NAME
  std::vector<std::string> products;  // --product: PRODUCT=MODEL
  std::string kind;                   // --kind
  std::string price;                  // --price: "IN,OUT[,CACHED[,CACHE_WRITE]]", in dollars a million tokens
  std::string reasoning_effort;       // --reasoning-effort
  bool batch_api = false;             // --batch-api
  bool flex = false;                  // --flex

  // Whether servers may be asked for their limits, and for their kind when neither `kind` nor the host says.
  // That takes at most a few seconds for each pool. A provider's key is then required.
  bool may_ask_server = false;
};

// Applies the flags. `batch_api` and `flex` go to every pool that supports them, and fail if none does.
Result<> use_backend(Config& config, const BackendFlags& flags);

}  // namespace otium::config
