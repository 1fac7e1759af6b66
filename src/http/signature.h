#pragma once

#include <string>
#include <string_view>

#include "base/time.h"
#include "http/message.h"

// Standard Webhooks, for tool calls and events.
namespace otium::http {

std::string generate_signing_secret();

// A guarded JSON POST with the webhook-id, webhook-timestamp and webhook-signature headers.
Call signed_call(std::string url, std::string_view secret, std::string_view id, std::string body,
                 Instant now);

}  // namespace otium::http
