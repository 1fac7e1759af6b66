#pragma once

#include <span>
#include <string_view>

#include "backend/dialect.h"

// Every kind of model server. To add one, write its Dialect in a file of this folder, declare it here and
// list it in table.cpp. The configuration and the fuzzer read that list.
namespace otium::backend {

const Dialect& generic_dialect();
const Dialect& vllm_dialect();
const Dialect& sglang_dialect();
const Dialect& llama_cpp_dialect();
const Dialect& ollama_dialect();
const Dialect& openai_dialect();
const Dialect& azure_dialect();
const Dialect& anthropic_dialect();
const Dialect& gemini_dialect();
const Dialect& groq_dialect();
const Dialect& simulated_dialect();

std::span<const Dialect* const> all_dialects();

// The dialect that recognises the URL, or else the generic one.
const Dialect& dialect_for_url(std::string_view url);

// The same for a server's reply to GET /v1/models.
const Dialect& dialect_for_models(const Json& reply);

}  // namespace otium::backend
