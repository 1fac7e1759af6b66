#include <utility>

#include <fmt/core.h>

#include "backend/dialects/ollama_reply.h"
#include "backend/dialects/ollama_request.h"
#include "backend/dialects/openai_compatible.h"
#include "backend/dialects/table.h"
#include "backend/error_body.h"
#include "backend/schema_limits.h"
#include "backend/urls.h"

namespace otium::backend {
namespace {

// Ollama's OpenAI-compatible routes truncate a long prompt silently, and only its native routes can disable
// that. So chats and embeddings use the native routes, and every other request the compatible ones.
class OllamaDialect final : public OpenAiCompatible {
 public:
  std::string_view name() const override { return "ollama"; }
  bool recognises(std::string_view url) const override { return split_url(url).host.ends_with(":11434"); }
  Caching caching() const override { return Caching::for_each_slot; }

  // `owned_by` is the namespace in "[HOST/]NAMESPACE/MODEL:TAG". The default namespace is not in the id.
  bool recognises_model(const Json& listed) const override {
    const std::string_view owner = listed["owned_by"].text();
    const std::string id = fmt::format("/{}", listed["id"].text());
    return owner == "library" || (!owner.empty() && id.contains(fmt::format("/{}/", owner)) &&
                                  id.find(':', id.rfind('/')) != std::string::npos);
  }

  http::Call make_call(const Target& target, Json body, const Json* schema) const override {
    if (target.endpoint == plan::Endpoint::embeddings) {
      http::Call call = OpenAiCompatible::make_call(target, to_ollama_embed_request(body), nullptr);
      call.url = root_url(target.server.url, "/api/embed");
      return call;
    }
    if (target.endpoint != plan::Endpoint::chat || !has_native_ollama_form(body["messages"]))
      return OpenAiCompatible::make_call(target, std::move(body), schema);
    http::Call call = make_request(target.server, "POST", "/v1");
    call.url = root_url(target.server.url, "/api/chat");
    call.body = to_ollama_chat_request(target, std::move(body), schema).dump();
    return call;
  }

  CallResult read_reply(const Target& target, http::Reply reply, std::size_t request_bytes) const override {
    if (reply.succeeded()) {
      if (std::optional<std::string> translated = translate_ollama_response(target, reply.body))
        reply.body = *std::move(translated);
    } else if (reply.status == 500 && is_request_error(ErrorBody(reply.status, reply.body))) {
      reply.status = 400;
    }
    return OpenAiCompatible::read_reply(target, std::move(reply), request_bytes);
  }

 private:
  // Ollama reports some errors of its model runner with status 500, although no retry can succeed.
  static bool is_request_error(const ErrorBody& error) {
    return error.says({"exceeds the context length", "exceeds the available context size",
                       "invalid json schema in format", "must be of type"});
  }

  void adapt_body(const Target& target, Json& body) const override {
    move_token_limit(target, body, "max_tokens");
  }
  void ask_for_schema(std::string& body, const Json& schema) const override {
    append_response_format(body, fit_gbnf(schema), true);
  }
  std::string_view health_path() const override { return "/"; }
};

}  // namespace

const Dialect& ollama_dialect() {
  static constexpr OllamaDialect dialect;
  return dialect;
}

}  // namespace otium::backend
