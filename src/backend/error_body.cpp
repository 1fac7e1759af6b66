#include "backend/error_body.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"

namespace otium::backend {
namespace {

constexpr std::size_t max_message_bytes = 1000;
constexpr std::size_t max_opening_bytes = 240;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

ErrorBody::ErrorBody(int http_status, std::string_view text) : status(http_status) {
  Json body = parse_json(text).value_or(Json());
  // Ollama quotes its model runner's JSON error in a string.
  if (auto quoted = parse_json(body["error"].text()); quoted && quoted->is_object())
    body = *std::move(quoted);
  const Json& outer = body.is_array() ? body.at(0) : body;
  const Json& error = outer["error"].is_object() ? outer["error"] : outer;
  type = excerpt(error["type"].text());
  code = excerpt(error["code"].text());  // the self-hosted servers repeat the status here, as a number
  param = excerpt(error["param"].text());
  failed_generation = error["failed_generation"].text();
  if (code.empty()) code = excerpt(error["details"]["error_code"].text());  // Anthropic's
  for (const Json& detail : error["details"].elements()) {                  // Google's
    if (code.empty()) code = excerpt(detail["reason"].text());
    retry_delay = parse_duration(detail["retryDelay"].text()).value_or(retry_delay);
  }

  std::string_view words = trim(text);
  for (const auto* field : {"detail", "error", "message"}) {
    if (error[field].is_string()) words = error[field].text();
  }
  message = excerpt(words, max_message_bytes);
  opening_ = to_lower(message.substr(0, std::min(message.find_first_of("[{"), max_opening_bytes)));
}

bool ErrorBody::says(std::initializer_list<std::string_view> phrases) const {
  return std::ranges::any_of(phrases, [&](auto phrase) { return opening_.contains(phrase); });
}

std::string ErrorBody::quote() const {
  return fmt::format("HTTP {}{}{}", status, message.empty() ? "" : ": ", message);
}

std::string ErrorBody::as_openai() const {
  if (message.empty()) return {};
  const Json error = Json::object({{"message", message},
                                   {"type", type.empty() ? "invalid_request_error" : type},
                                   {"param", text_or_null(param)},
                                   {"code", text_or_null(code)}});
  return Json::object({{"error", error}}).dump();
}

}  // namespace otium::backend
