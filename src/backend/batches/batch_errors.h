#pragma once

#include "backend/dialect.h"
#include "base/result.h"

// Classifies the errors of a provider's Batch API as the codes in `batch_error`.
namespace otium::backend {

// Returns an error whose message reads "<host> <description>".
Error make_batch_error(const Server& server, std::string_view code, std::string_view description);

// Requires a reply that did not succeed.
Error read_batch_error(const Server& server, const http::Reply& reply);

// `errors` is the list `errors.data` of a batch that ended as `failed`.
Error read_failed_batch(const Server& server, const Json& errors);

}  // namespace otium::backend
