#pragma once

#include <stop_token>
#include <string_view>

#include "backend/dialect.h"
#include "base/result.h"
#include "config/config.h"

namespace otium::capacity {

// The error's code when a server is there but does not accept the pool's key.
inline constexpr std::string_view key_refused = "key_refused";

// Asks the pool's servers in turn whether they are ready, and waits at most `patience` for each. One healthy
// server is enough, since the engine finds out by itself which of them answer.
Result<> check_health(const config::Pool& pool, const std::stop_token& stop,
                      Duration patience = backend::health_timeout);

}  // namespace otium::capacity
