#include "backend/dialects/openai_compatible.h"
#include "backend/dialects/table.h"
#include "backend/schema_limits.h"

namespace otium::backend {
namespace {

// vLLM constrains its output with xgrammar, and keeps prefix caches apart by a salt.
class VllmDialect final : public OpenAiCompatible {
 public:
  std::string_view name() const override { return "vllm"; }
  bool recognises_model(const Json& listed) const override { return listed["owned_by"].text() == "vllm"; }

  std::optional<http::Call> make_limits_request(const Server& server) const override {
    return make_request(server, "GET", "/v1/models");
  }
  ServerLimits read_limits(const Json& reply) const override {
    return {.context_tokens = reply["data"].at(0)["max_model_len"].integer()};
  }

 private:
  void adapt_body(const Target& target, Json& body) const override {
    set_cache_salt(target, body);
    skip_thinking_without_room(target, body);
    set_template_reasoning(body);
  }
  void ask_for_schema(std::string& body, const Json& schema) const override {
    append_response_format(body, fit_xgrammar(schema), true);
  }
  std::string_view health_path() const override { return "/health"; }
};

}  // namespace

const Dialect& vllm_dialect() {
  static constexpr VllmDialect dialect;
  return dialect;
}

}  // namespace otium::backend
