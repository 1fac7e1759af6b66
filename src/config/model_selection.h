#pragma once

#include <optional>

#include "config/backend_flags.h"

namespace otium::config {

// Applies --model and --product, and moves every product to `backend`, the pool of --backend. A product keeps
// its `request`, and its prices follow its new model.
Result<> select_models(Config& config, const BackendFlags& flags, std::optional<Pool> backend);

// Fails if no pool has a URL for the product.
Result<> require_backend(const Config& config, const plan::Product& product);

}  // namespace otium::config
