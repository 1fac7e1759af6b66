#pragma once

#include "backend/dialects/openai_compatible.h"

namespace otium::backend {

// OpenAI's own API, whose newer models refuse `max_tokens`. Azure serves the same at other addresses.
class OpenAiDialect : public OpenAiCompatible {
 public:
  std::string_view name() const override { return "openai"; }
  bool recognises(std::string_view url) const override;
  bool is_hosted() const override { return true; }
  bool counts_token_limit() const override { return true; }
  bool supports_flex() const override { return true; }

 private:
  virtual bool takes_cache_key(const Server& /*server*/) const { return true; }
  void adapt_body(const Target& target, Json& body) const override;
  void ask_for_schema(std::string& body, const Json& schema) const override;
};

}  // namespace otium::backend
