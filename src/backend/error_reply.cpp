#include "backend/error_reply.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "backend/error_body.h"
#include "backend/urls.h"
#include "base/text.h"

namespace otium::backend {
namespace {

using enum CallFailure::Kind;

bool is_overflow(const ErrorBody& body) {
  if (body.code == "context_length_exceeded" || body.type == "exceed_context_size_error" ||
      body.param == "input_tokens") {
    return true;
  }
  if (body.says({"too large to process"})) return true;  // llama.cpp, with a 500
  return (body.status == 400 || body.status == 413 || body.status == 422) &&
         body.says({"context length", "context size", "context window", "maximum model length",
                    "max_model_len", "prompt is too long", "maximum allowed length", "input token count"});
}

bool is_out_of_quota(const ErrorBody& body) {
  return body.status == 402 || body.type == "insufficient_quota" || body.code == "insufficient_quota" ||
         body.type == "billing_error" || body.code == "billing_hard_limit_reached" ||
         body.says({"credit balance is too low"});
}

// Anthropic reports the limit of an organisation or a workspace with 400, and that of a contract with 429.
bool is_spend_limit_reached(const ErrorBody& body) {
  return body.code.ends_with("spend_limit_reached") ||
         (body.says({"you have reached"}) && body.says({"api usage limits"}));
}

// OpenAI reports it with 429, and Groq with 498.
bool is_flex_unavailable(const ErrorBody& body) {
  return body.status == 498 ||
         (body.status == 429 && (body.type == "resource_unavailable" || body.code == "resource_unavailable" ||
                                 body.says({"flex does not have sufficient resources"})));
}

bool refuses_key(const ErrorBody& body) {
  return body.status == 401 || body.status == 403 || body.code == "API_KEY_INVALID" ||
         body.says({"api key not valid", "pass a valid api key", "api key expired"});
}

bool lacks_model(const ErrorBody& body, std::string_view model) {
  if (body.code == "model_not_found" || body.code == "model_decommissioned") return true;
  if (body.type == "not_found_error" && body.says({"model:"})) return true;  // Anthropic
  return (body.status == 404 || body.status == 400) && body.says({"model"}) && body.says({to_lower(model)}) &&
         body.says({"not found", "does not exist", "invalid model", "not a valid model"});
}

// Azure's name for a model. An older URL has it in its path.
std::string_view deployment_of(const Target& target) {
  const std::string_view path = split_url(target.server.url).path;
  return !path.contains("/deployments/") ? target.model : path.substr(path.rfind('/') + 1);
}

// llama.cpp fails every running request when they fill its shared cache between them.
bool is_cache_full(const ErrorBody& body) {
  return body.status == 500 && body.says({"context size", "kv cache"});
}

// A message about the key may quote it, whole or in part, and it is the operator's.
bool may_show_key(const ErrorBody& body, std::string_view key) {
  return !key.empty() && (body.status == 401 || body.says({"key"}) || body.message.contains(key));
}

core::Refusal refuse(ErrorBody body, Reason reason) {
  if (reason == Reason::context_overflow) body.code = "context_length_exceeded";
  return {.reason = reason, .detail = body.quote(), .http_status = body.status, .response = body.as_openai()};
}

// Some providers give an error where the model has answered, but badly. Another try may do better.
std::optional<core::Answer> read_bad_answer(const Target& target, const ErrorBody& body,
                                            std::size_t request_bytes) {
  using enum core::Answer::Ending;
  const bool is_cut_off = body.says({"could not finish the message because max_tokens"}) ||
                          body.failed_generation.starts_with("max completion tokens reached");
  if (target.is_passthrough || !(is_cut_off || body.code == "json_validate_failed")) return std::nullopt;
  return core::Answer{.ending = is_cut_off ? truncated_in_thought : malformed,
                      .text = is_cut_off ? "" : body.failed_generation,
                      .response = body.as_openai(),
                      .model = std::string(target.model),
                      .usage = {.input_tokens = estimate_tokens(request_bytes),
                                .output_tokens = estimate_tokens(body.failed_generation.size()),
                                .estimated = true}};
}

CallResult read_trouble(const http::Reply& reply) {
  switch (reply.trouble) {
    case http::Reply::Trouble::unreachable:
    case http::Reply::Trouble::forbidden: return CallFailure{unreachable, reply.cause};
    case http::Reply::Trouble::too_large: return core::Refusal{.detail = reply.cause};
    default: return CallFailure{unexplained, reply.cause};
  }
}

}  // namespace

CallFailure failure_of(const Server& server, CallFailure::Kind kind, std::string_view what) {
  return {kind, fmt::format("{} {}", split_url(server.url).host, what)};
}

CallResult read_error_reply(const Target& target, const http::Reply& reply, std::size_t request_bytes) {
  if (reply.trouble != http::Reply::Trouble::none) return read_trouble(reply);

  const ErrorBody body(reply.status, reply.body);
  if (auto answer = read_bad_answer(target, body, request_bytes)) return *std::move(answer);
  const int status = reply.status;
  // A cause is in our own words: the server's may quote a key or a prompt, and a hold is shown to every
  // account.
  const auto failure = [&](CallFailure::Kind kind, std::string_view what) {
    CallFailure found = failure_of(target.server, kind, fmt::format("{} (HTTP {})", what, status));
    found.retry_after = std::max(reply.retry_after, body.retry_delay);
    found.status = status;
    if (!may_show_key(body, target.server.api_key)) found.detail = body.quote();
    return found;
  };

  if (is_spend_limit_reached(body)) return failure(out_of_quota, "says that a spend limit is reached");
  if (is_flex_unavailable(body)) return failure(overloaded, "has no capacity in its flex tier");
  if (is_out_of_quota(body)) return failure(out_of_quota, "says that the quota or credit is used up");
  if (body.code == "DeploymentNotFound") {
    return failure(misconfigured, fmt::format("has no deployment named \"{}\"", deployment_of(target)));
  }
  if (lacks_model(body, target.model)) {
    return failure(misconfigured, fmt::format("has no model named \"{}\"", target.model));
  }
  if (refuses_key(body)) {
    return failure(misconfigured, target.server.api_key.empty()
                                      ? "wants an API key, in OTIUM_BACKEND_API_KEY or the pool's api_key_env"
                                      : "refuses the API key");
  }
  if (is_overflow(body)) return refuse(body, Reason::context_overflow);
  if (is_cache_full(body)) return failure(rate_limited, "has run out of cache for this many requests");
  // This request alone has more tokens than OpenAI allows in a minute, so waiting will not help it.
  if (status == 429 && body.says({"request too large"})) return refuse(body, Reason::backend_refused);
  if (status == 429) return failure(rate_limited, "asks for fewer requests");
  if (status == 503 || status == 529) return failure(overloaded, "is overloaded or still loading");
  if (status / 100 == 3) return failure(misconfigured, "redirects elsewhere: check the pool's url");
  if (status == 404 || status == 405) {
    // Every server has the chat endpoint, so there the URL must be wrong. A working one may lack the others.
    return failure(target.endpoint == plan::Endpoint::chat ? misconfigured : unexplained,
                   fmt::format("does not serve {}: check the pool's url", plan::path_of(target.endpoint)));
  }
  const bool is_final =
      status == 501 || (status / 100 == 4 && status != 408 && status != 409 && status != 425);
  if (is_final) return refuse(body, Reason::backend_refused);
  return failure(unexplained, "failed the request");
}

std::optional<std::string> read_health_fault(const http::Reply& reply) {
  if (reply.trouble != http::Reply::Trouble::none) return reply.cause;
  const auto because = [&](std::string_view what) { return fmt::format("{} (HTTP {})", what, reply.status); };
  if (reply.status / 100 == 5 && reply.status != 501) return because("the server is loading or has failed");
  if (reply.status == 401) return because("the server refuses the API key");
  return std::nullopt;
}

std::optional<std::string> read_known_health_check(const http::Reply& reply) {
  if (auto fault = read_health_fault(reply)) return fault;
  // A working key may lack the right to list models, and a server that limits our rate is there.
  if (reply.succeeded() || reply.status == 403 || reply.status == 429) return std::nullopt;
  return fmt::format("the server has no health check there: check the pool's url and kind (HTTP {})",
                     reply.status);
}

}  // namespace otium::backend
