#pragma once

#include <memory>

#include "backend/batches/provider_client.h"

namespace otium::backend {

// Anthropic's Message Batches.
std::unique_ptr<BatchApi> anthropic_batches(const ProviderClient& client);

}  // namespace otium::backend
