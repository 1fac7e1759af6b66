#pragma once

#include <cstdint>
#include <optional>

#include "api/request.h"
#include "service/admin/guards.h"
#include "service/submit/draft.h"

// Reads what a request says about the state that it expects, and about being a repeat. All of it is optional.
namespace otium::api {

// From the header Idempotency-Key.
std::optional<service::IdempotencyKey> idempotency_key(const Request& request);

// From `?expected_version=`.
Result<std::optional<std::int64_t>> expected_version(const Request& request);

// From the member `expected`: {workflow_version, asset_version}.
Result<service::ExpectedVersions> expected_versions(const Json& body);

// Compares the member `expected` of a PATCH's body with the resource as the API describes it now. A field
// that already has the value that the body sets passes too, so that the request can be sent again.
Result<> check_expected_fields(const Json& body, const Json& resource);

}  // namespace otium::api
