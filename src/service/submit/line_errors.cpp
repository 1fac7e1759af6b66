#include "service/submit/line_errors.h"

#include <fmt/core.h>

namespace otium::service {

void LineErrors::add(LineError error) {
  if (!is_full()) errors_.push_back(std::move(error));
}

void LineErrors::add(const Error& refusal, std::int64_t line) {
  const Json::Array& listed = refusal.details["errors"].elements();
  if (listed.empty()) add({refusal.code, refusal.message, line});
  for (const Json& error : listed) {
    add({std::string(error["code"].text()), std::string(error["message"].text()), line});
  }
}

Json LineErrors::to_json() const {
  Json::Array listed;
  for (const LineError& error : errors_) {
    const Json line = error.line == 0 ? Json() : Json(error.line);
    listed.push_back(Json::object({{"code", error.code}, {"message", error.message}, {"line", line}}));
  }
  return listed;
}

Failure LineErrors::refusal() const {
  const LineError& first = errors_.front();
  std::string message =
      first.line == 0 ? first.message : fmt::format("Line {}: {}", first.line, first.message);
  if (errors_.size() > 1) message += fmt::format(" ({}{} more)", errors_.size() - 1, is_full() ? " or" : "");
  return Failure({.fault = Fault::invalid,
                  .code = first.code,
                  .message = std::move(message),
                  .details = Json::object({{"errors", to_json()}})});
}

Failure refuse(LineError error) {
  LineErrors errors;
  errors.add(std::move(error));
  return errors.refusal();
}

}  // namespace otium::service
