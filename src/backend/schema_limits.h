#pragma once

#include <optional>

#include "base/json.h"

// Each server constrains its output by only a part of JSON Schema, and refuses the request for the rest.
// These leave that rest out. Nothing is lost: every answer is validated against the whole schema afterwards.
namespace otium::backend {

Json fit_xgrammar(Json schema);  // vLLM and SGLang
Json fit_gbnf(Json schema);      // llama.cpp and Ollama

// The schema as OpenAI's strict mode wants it; nullopt where that would change what the model may say, as
// for an optional property, or passes its caps.
std::optional<Json> fit_strict_mode(Json schema);

// The schema as Anthropic's structured output wants it; nullopt where that would forbid what the schema is
// for, as with an object whose keys are free, or where it has too many optional properties.
std::optional<Json> fit_anthropic(Json schema);

}  // namespace otium::backend
