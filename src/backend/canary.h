#pragma once

#include "base/json.h"
#include "plan/endpoint.h"

namespace otium::backend {

// The body of a canary: the smallest request that a working server answers. It holds nothing of any user's,
// so its fate tells a broken server from a request that the server will not take.
Json canary_body(plan::Endpoint endpoint);

}  // namespace otium::backend
