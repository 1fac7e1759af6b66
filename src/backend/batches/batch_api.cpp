#include "backend/batches/batch_api.h"

#include <algorithm>

#include "backend/batches/anthropic_batches.h"
#include "backend/batches/openai_batches.h"

namespace otium::backend {

bool has_batch_api(const Dialect& dialect) {
  const std::string_view kind = dialect.name();
  return kind == "openai" || kind == "azure" || kind == "anthropic" || kind == "groq";
}

std::int64_t get_max_batch_bytes(const Dialect& dialect, std::int64_t configured_bytes) {
  constexpr std::int64_t groq_max_file_bytes = 100'000'000;
  return dialect.name() == "groq" ? std::min(configured_bytes, groq_max_file_bytes) : configured_bytes;
}

std::unique_ptr<BatchApi> open_batch_api(const Dialect& dialect, const Server& server,
                                         plan::Endpoint endpoint, http::Transport& transport) {
  if (!has_batch_api(dialect)) return nullptr;
  const ProviderClient client(dialect, server, transport);
  if (dialect.name() == "anthropic") return anthropic_batches(client);
  return openai_batches(client, endpoint, /*is_azure=*/dialect.name() == "azure");
}

}  // namespace otium::backend
