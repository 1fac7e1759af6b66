#include "backend/dialects/openai.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "backend/cache_breakpoints.h"
#include "backend/dialects/table.h"
#include "backend/schema_limits.h"
#include "backend/urls.h"
#include "base/crypto.h"

namespace otium::backend {
namespace {

// OpenAI caches from 1,024 tokens, and a token has at least about this many bytes.
constexpr std::size_t fewest_bytes_cached = std::size_t{1024} * 3;

// True from GPT-5.6 on. Azure writes GPT-3.5 as "gpt-35", so a major version has one digit or starts with 1.
bool supports_cache_breakpoints(std::string_view model) {
  static const re2::RE2 version_pattern(R"(^(?:ft:)?gpt-(?:5\.(?:[6-9]|\d\d)|[6-9]|1\d)\b)");
  return re2::RE2::PartialMatch({model.data(), model.size()}, version_pattern);
}

// The implicit breakpoint is at the last message, so each call would pay to cache a prefix that no other call
// has. In explicit mode, a prompt without a breakpoint writes nothing.
void use_explicit_cache_mode(const Target& target, Json& body) {
  const Json explicit_mode = Json::object({{"mode", "explicit"}});
  const BreakpointFormat format{"prompt_cache_breakpoint", explicit_mode, fewest_bytes_cached};
  Json* messages = body.find("messages");
  if (!messages || body.find("prompt_cache_options") || has_cache_breakpoint(*messages, format.key)) return;
  add_cache_breakpoints(*messages, target, format);
  body.set("prompt_cache_options", explicit_mode);
}

}  // namespace

bool OpenAiDialect::recognises(std::string_view url) const {
  const std::string_view host = split_url(url).host;
  return host == "api.openai.com" || host.ends_with(".api.openai.com");
}

// Calls with the same `prompt_cache_key` are routed to the same machine.
void OpenAiDialect::adapt_body(const Target& target, Json& body) const {
  move_token_limit(target, body, "max_completion_tokens");
  if (target.endpoint == plan::Endpoint::chat && takes_cache_key(target.server) &&
      !target.omits(OptionalParameter::cache_breakpoints) && supports_cache_breakpoints(target.model))
    use_explicit_cache_mode(target, body);
  const bool is_cached =
      target.endpoint == plan::Endpoint::chat || target.endpoint == plan::Endpoint::responses;
  if (!is_cached || target.shared.bytes < fewest_bytes_cached || !takes_cache_key(target.server)) return;
  if (!body.find("prompt_cache_key")) {
    body.set("prompt_cache_key",
             fmt::format("otium-{:016x}", stable_hash(target.cache_salt, target.shared.hash)));
  }
}

void OpenAiDialect::ask_for_schema(std::string& body, const Json& schema) const {
  if (const auto strict = fit_strict_mode(schema)) {
    append_response_format(body, *strict, true);
  } else if (schema["type"].text() == "object") {  // it refuses any other root, strict or not
    append_response_format(body, schema, false);
  }
}

const Dialect& openai_dialect() {
  static constexpr OpenAiDialect dialect;
  return dialect;
}

}  // namespace otium::backend
