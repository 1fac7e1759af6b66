#include "api/response.h"

#include <string_view>
#include <utility>

namespace otium::api {
namespace {

struct ErrorStatus {
  int status;
  std::string_view type;
};

ErrorStatus status_of(Fault fault) {
  switch (fault) {
    case Fault::invalid: return {400, "invalid_request_error"};
    case Fault::unauthorized: return {401, "authentication_error"};
    case Fault::forbidden: return {403, "permission_error"};
    case Fault::not_found: return {404, "invalid_request_error"};
    case Fault::conflict: return {409, "invalid_request_error"};
    case Fault::too_large: return {413, "invalid_request_error"};
    case Fault::unprocessable: return {422, "invalid_request_error"};
    case Fault::unavailable: return {503, "server_error"};
    case Fault::internal: break;
  }
  return {500, "server_error"};
}

Response json_response(const Json& body, int status) {
  return {.status = status,
          .headers = {{"Content-Type", "application/json"}, {"Cache-Control", "no-store"}},
          .body = body.dump() + '\n'};
}

}  // namespace

Result<Response> respond(const Json& body, int status) { return json_response(body, status); }

Result<Response> respond(const Result<Json>& body) {
  if (!body) return Failure(body.error());
  return respond(*body);
}

Response stream(std::string content_type, std::function<Result<std::string>()> pieces) {
  return {.headers = {{"Content-Type", std::move(content_type)}, {"Cache-Control", "no-store"}},
          .stream = std::move(pieces)};
}

Response error_response(const Error& error, Json siblings) {
  const auto [status, type] = status_of(error.fault);
  Json described = Json::object({{"message", error.message},
                                 {"type", type},
                                 {"param", error.param.empty() ? Json() : Json(error.param)},
                                 {"code", error.code}});
  for (const auto& [name, value] : error.details.members()) described.set(name, value);
  Response response = json_response(siblings.set("error", std::move(described)), status);
  // The OpenAI SDKs would try a 409 again.
  if (error.fault == Fault::conflict) response.headers.emplace_back("x-should-retry", "false");
  if (error.fault == Fault::unauthorized) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

}  // namespace otium::api
