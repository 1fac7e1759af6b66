#include "backend/dialects/openai_compatible.h"
#include "backend/dialects/table.h"
#include "backend/reasoning_effort.h"
#include "backend/urls.h"

namespace otium::backend {
namespace {

// The OpenAI-compatible endpoint of the Gemini API, under /v1beta/openai.
class GeminiDialect final : public OpenAiCompatible {
 public:
  std::string_view name() const override { return "gemini"; }
  bool recognises(std::string_view url) const override {
    return split_url(url).host == "generativelanguage.googleapis.com";
  }
  bool is_hosted() const override { return true; }
  bool supports_flex() const override { return true; }

 private:
  bool accepts_pdf_as_image() const override { return true; }

  void adapt_body(const Target& target, Json& body) const override {
    move_token_limit(target, body, "max_completion_tokens");
    const std::string effort(body["reasoning_effort"].text());
    if (!effort.empty() && effort != "minimal") body.set("reasoning_effort", to_basic_effort(effort));
  }
};

}  // namespace

const Dialect& gemini_dialect() {
  static constexpr GeminiDialect dialect;
  return dialect;
}

}  // namespace otium::backend
