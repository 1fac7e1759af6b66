#pragma once

#include <memory>

#include "backend/batches/provider_client.h"

namespace otium::backend {

// OpenAI's /files and /batches, which Azure has too.
std::unique_ptr<BatchApi> openai_batches(const ProviderClient& client, plan::Endpoint endpoint,
                                         bool is_azure);

}  // namespace otium::backend
