#pragma once

#include "api/router.h"
#include "base/json.h"

namespace otium::api {

// OpenAPI 3.1 for exactly the routes that `router` has, with what api/outline.h says of each.
Json describe_api(const Router& router);

}  // namespace otium::api
