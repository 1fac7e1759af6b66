#include "backend/dialects/openai_compatible.h"
#include "backend/dialects/table.h"
#include "backend/schema_limits.h"
#include "base/crypto.h"
#include "plan/choice_schema.h"

namespace otium::backend {
namespace {

// A GBNF grammar for one of the texts, bare.
std::string grammar_for(const Json::Array& texts) {
  std::string grammar = "root ::= ";
  for (const Json& text : texts) {
    grammar += &text == &texts.front() ? "\"" : " | \"";
    for (const char byte : text.text()) {
      const bool is_plain = byte != '"' && byte != '\\' && static_cast<unsigned char>(byte) >= ' ';
      grammar += is_plain ? std::string(1, byte) : "\\x" + to_hex({&byte, 1});
    }
    grammar += '"';
  }
  return grammar;
}

// llama.cpp's llama-server turns a schema into a GBNF grammar.
class LlamaCppDialect final : public OpenAiCompatible {
 public:
  std::string_view name() const override { return "llama.cpp"; }
  bool recognises_model(const Json& listed) const override { return listed["owned_by"].text() == "llamacpp"; }
  Caching caching() const override { return Caching::for_each_slot; }

  std::optional<http::Call> make_limits_request(const Server& server) const override {
    return make_root_request(server, "/props");
  }
  ServerLimits read_limits(const Json& reply) const override {
    return {reply["total_slots"].integer(), reply["default_generation_settings"]["n_ctx"].integer()};
  }

 private:
  void adapt_body(const Target& target, Json& body) const override {
    if (target.slot && !body.find("id_slot")) body.set("id_slot", *target.slot);
    skip_thinking_without_room(target, body);
    set_template_reasoning(body);
  }
  void ask_for_schema(std::string& body, const Json& schema) const override {
    const Json::Array& choices = plan::choices_in(schema);
    if (choices.empty()) return append_response_format(body, fit_gbnf(schema), true);
    append_quoted(body += R"(,"grammar":)", grammar_for(choices));
  }
  std::string_view health_path() const override { return "/health"; }
};

}  // namespace

const Dialect& llama_cpp_dialect() {
  static constexpr LlamaCppDialect dialect;
  return dialect;
}

}  // namespace otium::backend
