#include "backend/batches/batch_errors.h"

#include <algorithm>

#include <fmt/format.h>

#include "backend/batches/batch_api.h"
#include "backend/error_body.h"
#include "backend/error_reply.h"
#include "base/text.h"

namespace otium::backend {
namespace {

// Returns the integer that follows `label`, as in "Limit: 2,000,000 enqueued tokens".
std::optional<std::int64_t> find_integer_after(std::string_view label, std::string_view message) {
  const std::size_t index = message.find(label);
  if (index == std::string_view::npos) return std::nullopt;
  message.remove_prefix(index + label.size());
  std::string digits(message.substr(0, message.find_first_not_of("0123456789,")));
  std::erase(digits, ',');
  return parse_integer(digits);
}

// One error object of a provider. `status` is 0 for that of a failed batch.
struct ProviderError {
  ProviderError(int http_status, const Json& error)
      : status(http_status),
        object(error),
        reply{.status = status == 0 ? 400 : status, .body = Json::object({{"error", error}}).dump()},
        body(reply.status, reply.body) {}

  // OpenAI numbers lines from 1. Anthropic starts the message with a path, as in "requests.3.params".
  std::optional<std::int64_t> find_line_index() const {
    if (const auto line = object["line"].integer(); line > 0) return *line - 1;
    return body.message.starts_with("requests.") ? find_integer_after("requests.", body.message)
                                                 : std::nullopt;
  }

  bool is_about_model() const {
    return body.code.contains("model") || body.param == "model" || body.param == "body.model" ||
           body.code == "DeploymentNotFound" || body.code == "invalid_deployment_type";
  }

  bool is_about_missing_file() const {
    const bool names_file = body.code.contains("file") || body.param.contains("file") || body.says({"file"});
    return names_file && (body.code.contains("not_found") ||
                          body.says({"not found", "cannot find", "not find", "no such", "not exist"}));
  }

  // The provider's message is omitted, because it may quote an API key or a prompt.
  std::string format_identifiers() const {
    std::vector<std::string> parts;
    if (status != 0) parts.push_back(fmt::format("HTTP {}", status));
    if (const std::string& code = body.code.empty() ? body.type : body.code; !code.empty())
      parts.push_back(excerpt(code, 60));
    if (!body.param.empty()) parts.push_back("parameter " + excerpt(body.param, 60));
    return parts.empty() ? "no error code" : fmt::to_string(fmt::join(parts, ", "));
  }

  int status;
  Json object;
  http::Reply reply;  // As a direct call would have received it.
  ErrorBody body;
};

Error make_error(const Server& server, std::string_view code, std::string_view description,
                 const ProviderError& error) {
  return make_batch_error(server, code, fmt::format("{} ({})", description, error.format_identifiers()));
}

// Returns the errors that no change to the batch's lines can avoid.
std::optional<Error> find_batch_level_error(const Server& server, const ProviderError& error) {
  if (error.body.code == "token_limit_exceeded") {
    Error full = make_batch_error(server, batch_error::queue_full, "has no room in its queue");
    full.details.set("limit", find_integer_after("Limit: ", error.body.message));
    return full;
  }
  const CallResult direct = read_error_reply({.server = server}, error.reply);
  const auto* failure = std::get_if<CallFailure>(&direct);
  if ((failure && failure->kind == CallFailure::Kind::out_of_quota) || error.body.code.contains("billing"))
    return make_error(server, batch_error::refused, "reports a billing or quota error", error);
  if (error.status == 401) return make_error(server, batch_error::refused, "rejects the API key", error);
  if (error.status == 403)
    return make_error(server, batch_error::refused, "denies the API key permission to use batches", error);
  const bool is_transient = error.status == 429 || error.status >= 500;
  if (error.is_about_model() && !is_transient)
    return make_error(server, batch_error::refused, "does not run this model in a batch", error);
  return std::nullopt;
}

// A line's error as OpenAI reports it for a direct call, whose `param` has no "body." prefix.
std::string make_line_error_body(const ProviderError& error) {
  constexpr std::string_view prefix = "body.";
  ErrorBody body = error.body;
  if (body.param.starts_with(prefix)) body.param.erase(0, prefix.size());
  return body.as_openai();
}

Error classify_errors(const Server& server, std::span<const ProviderError> errors) {
  Json::Array lines;
  for (const ProviderError& error : errors) {
    if (auto found = find_batch_level_error(server, error)) return *std::move(found);
    if (const auto index = error.find_line_index(); index && error.reply.status == 400)
      lines.push_back(Json::object({{"index", *index}, {"body", make_line_error_body(error)}}));
  }
  const ProviderError& first = errors.front();
  if (!lines.empty()) {
    Error invalid = make_error(server, batch_error::invalid_lines, "rejects lines as invalid", first);
    invalid.details.set("lines", std::move(lines));
    return invalid;
  }

  const int status = first.status;
  const std::string answered = fmt::format("answered HTTP {}", status);
  if (status == 429 || status == 529) return make_batch_error(server, batch_error::not_now, answered);
  if (status >= 500 || status == 408 || status == 409)
    return make_batch_error(server, batch_error::uncertain, answered);
  if (status == 404) return make_batch_error(server, batch_error::unknown, answered);
  if (status == 413) {
    return make_error(server, batch_error::too_large, "rejects the batch's size; lower batch_api.max_bytes",
                      first);
  }
  if (first.is_about_missing_file())
    return make_error(server, batch_error::file_missing, "cannot find the uploaded input file", first);
  return make_error(server, batch_error::refused, "rejects the request", first);
}

Error classify_error_list(const Server& server, int status, const Json& list) {
  std::vector<ProviderError> errors;
  for (const Json& error : list.elements()) errors.emplace_back(status, error);
  if (errors.empty()) errors.emplace_back(status, Json::object());
  return classify_errors(server, errors);
}

}  // namespace

Error make_batch_error(const Server& server, std::string_view code, std::string_view description) {
  return {Fault::unavailable, std::string(code), failure_of(server, {}, description).cause};
}

Error read_batch_error(const Server& server, const http::Reply& reply) {
  using Trouble = http::Reply::Trouble;
  if (reply.trouble != Trouble::none) {
    const auto code = reply.trouble == Trouble::unreachable ? batch_error::not_now : batch_error::uncertain;
    return {Fault::unavailable, std::string(code), reply.cause};
  }
  // Azure lists its errors in the form of a failed batch.
  const Json body = parse_json(reply.body).value_or(Json());
  const Json& listed = body["errors"]["data"];
  return classify_error_list(server, reply.status, listed.is_array() ? listed : Json::array({body["error"]}));
}

Error read_failed_batch(const Server& server, const Json& errors) {
  return classify_error_list(server, 0, errors);
}

}  // namespace otium::backend
