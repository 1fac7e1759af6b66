#include <utility>

#include "backend/answer_reply.h"
#include "backend/dialects/anthropic_reply.h"
#include "backend/dialects/anthropic_request.h"
#include "backend/dialects/table.h"
#include "backend/error_reply.h"
#include "backend/urls.h"
#include "estimate/tokens.h"

namespace otium::backend {
namespace {

constexpr std::string_view api_version = "2026-10-21";

// Anthropic's SDK allows an hour for 128,000 output tokens, and requires streaming where `max_tokens` may
// take over ten minutes. Otium does not stream, and extends the timeout instead.
constexpr Duration max_time_per_token = Duration(1h) / 128'000;

// Anthropic's Messages API, which stands for the chat endpoint. It has none of the others, and says so with a
// 404.
class AnthropicDialect final : public Dialect {
 public:
  std::string_view name() const override { return "anthropic"; }
  bool recognises(std::string_view url) const override { return split_url(url).host == "api.anthropic.com"; }
  bool recognises_model(const Json& listed) const override {
    return listed["type"].text() == "model" && listed["display_name"].is_string() && !listed.find("object");
  }
  bool is_hosted() const override { return true; }

  http::Call make_request(const Server& server, std::string_view method,
                          std::string_view path) const override {
    http::Call call{.method = std::string(method),
                    .url = api_url(server.url, path),
                    .headers = {{"anthropic-version", std::string(api_version)}},
                    .timeout = server.timeout,
                    .ca_file = std::string(server.ca_file)};
    if (!server.api_key.empty()) call.headers.emplace_back("x-api-key", server.api_key);
    return call;
  }

  http::Call make_call(const Target& target, Json body, const Json* schema) const override {
    const bool is_chat = target.endpoint == plan::Endpoint::chat;
    http::Call call =
        make_request(target.server, "POST", is_chat ? "/v1/messages" : plan::path_of(target.endpoint));
    call.timeout =
        extend_timeout(call.timeout, estimate::stated_token_limit(body).value_or(0) * max_time_per_token);
    call.body = is_chat ? to_anthropic_request(target, std::move(body), schema).dump()
                        : body.set("model", target.model).dump();
    return call;
  }

  CallResult read_reply(const Target& target, http::Reply reply, std::size_t request_bytes) const override {
    if (!reply.succeeded()) return read_error_reply(target, reply, request_bytes);
    const Json message = parse_json(reply.body).value_or(Json());
    if (!message["content"].is_array() || !message["stop_reason"].is_string())
      return failure_of(target.server, CallFailure::Kind::unexplained, "replied without a finished message");

    reply.body = to_chat_completion(message).dump();
    CallResult result = read_answer_reply(target, std::move(reply), request_bytes);
    if (auto* answer = std::get_if<core::Answer>(&result);
        answer && message["stop_reason"].text() == "schema_enforcement_failed") {
      answer->ending = core::Answer::Ending::malformed;
    }
    return result;
  }

  http::Call make_health_check(const Server& server) const override {
    http::Call call = make_request(server, "GET", "/v1/models");
    call.timeout = health_timeout;
    return call;
  }

  std::optional<std::string> read_health(const http::Reply& reply) const override {
    return read_known_health_check(reply);
  }
};

}  // namespace

const Dialect& anthropic_dialect() {
  static constexpr AnthropicDialect dialect;
  return dialect;
}

}  // namespace otium::backend
