#include "backend/dialects/table.h"

#include <algorithm>
#include <array>

namespace otium::backend {
namespace {

const Dialect& find_dialect(const auto& is_it) {
  const auto dialects = all_dialects();
  const auto found = std::ranges::find_if(dialects, is_it);
  return found == dialects.end() ? generic_dialect() : **found;
}

}  // namespace

std::span<const Dialect* const> all_dialects() {
  static const std::array table{&generic_dialect(),   &vllm_dialect(),      &sglang_dialect(),
                                &llama_cpp_dialect(), &ollama_dialect(),    &openai_dialect(),
                                &azure_dialect(),     &anthropic_dialect(), &gemini_dialect(),
                                &groq_dialect(),      &simulated_dialect()};
  return table;
}

const Dialect& dialect_for_url(std::string_view url) {
  return find_dialect([&](const Dialect* one) { return one->recognises(url); });
}

const Dialect& dialect_for_models(const Json& reply) {
  return find_dialect([&](const Dialect* one) { return one->recognises_model(reply["data"].at(0)); });
}

}  // namespace otium::backend
