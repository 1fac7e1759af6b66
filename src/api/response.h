#pragma once

#include <functional>
#include <string>

#include "base/json.h"
#include "base/result.h"
#include "http/server.h"

namespace otium::api {

using Response = http::Response;

Result<Response> respond(const Json& body, int status = 200);
Result<Response> respond(const Result<Json>& body);  // passes a failure on

// `pieces` gives the body, then an empty piece. It is called after the handler has returned, on one thread at
// a time, so it may refer to the context but not to the request.
Response stream(std::string content_type, std::function<Result<std::string>()> pieces);

// {"error": {message, type, param, code, …details}}, with the HTTP status of its fault. The members of
// `siblings` stand next to `error` in the body.
Response error_response(const Error& error, Json siblings = {});

}  // namespace otium::api
