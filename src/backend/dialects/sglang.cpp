#include "backend/dialects/openai_compatible.h"
#include "backend/dialects/table.h"
#include "backend/schema_limits.h"

namespace otium::backend {
namespace {

// SGLang constrains its output with xgrammar, and keeps prefix caches apart by a salt.
class SglangDialect final : public OpenAiCompatible {
 public:
  std::string_view name() const override { return "sglang"; }
  bool recognises_model(const Json& listed) const override { return listed["owned_by"].text() == "sglang"; }

  std::optional<http::Call> make_limits_request(const Server& server) const override {
    return make_root_request(server, "/server_info");
  }
  ServerLimits read_limits(const Json& reply) const override {
    return {reply["max_running_requests"].integer(), reply["max_req_input_len"].integer()};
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

const Dialect& sglang_dialect() {
  static constexpr SglangDialect dialect;
  return dialect;
}

}  // namespace otium::backend
