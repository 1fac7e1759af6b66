#include "http/signature.h"

#include <utility>

#include <fmt/core.h>

#include "base/crypto.h"

namespace otium::http {
namespace {

constexpr std::string_view secret_prefix = "whsec_";

std::string signing_key(std::string_view secret) {
  if (!secret.starts_with(secret_prefix)) return std::string(secret);
  return from_base64(secret.substr(secret_prefix.size())).value_or(std::string(secret));
}

}  // namespace

std::string generate_signing_secret() { return std::string(secret_prefix) + to_base64(random_bytes(32)); }

Call signed_call(std::string url, std::string_view secret, std::string_view id, std::string body,
                 Instant now) {
  const auto timestamp = std::to_string(unix_seconds(now));
  const auto signature = hmac_sha256(signing_key(secret), fmt::format("{}.{}.{}", id, timestamp, body));
  return {.url = std::move(url),
          .headers = {{"Content-Type", "application/json"},
                      {"webhook-id", std::string(id)},
                      {"webhook-timestamp", timestamp},
                      {"webhook-signature", "v1," + to_base64(signature)}},
          .body = std::move(body),
          .guarded = true};
}

}  // namespace otium::http
