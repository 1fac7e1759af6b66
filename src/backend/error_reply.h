#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend/dialect.h"

namespace otium::backend {

// Reads a reply that is not a 2xx, in any of the servers' shapes. It is a Refusal or a CallFailure, unless it
// tells of an answer that cannot be accepted.
CallResult read_error_reply(const Target& target, const http::Reply& reply, std::size_t request_bytes = 0);

// What the reply to a health check shows to be wrong with a server of any kind.
std::optional<std::string> read_health_fault(const http::Reply& reply);
// The same for a server that is known to have the route, so that its absence is a fault too.
std::optional<std::string> read_known_health_check(const http::Reply& reply);

// A failure whose cause reads "<host> <what>". The host is shown without any password in its URL.
CallFailure failure_of(const Server& server, CallFailure::Kind kind, std::string_view what);

}  // namespace otium::backend
