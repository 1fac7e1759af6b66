#pragma once

#include "backend/dialect.h"

// Requests in OpenAI's form as those of Ollama's native routes, with truncation disabled unless the body has
// `truncate: true`. Fields without a translation are ignored, as on Ollama's OpenAI-compatible routes.
namespace otium::backend {

// Whether every content part is a text or an inline image, which is all that /api/chat takes.
bool has_native_ollama_form(const Json& messages);

// Returns the body for /api/chat. `schema` is as for `Dialect::make_call`.
Json to_ollama_chat_request(const Target& target, Json body, const Json* schema);

// Returns the body for /api/embed, without `model`.
Json to_ollama_embed_request(const Json& body);

}  // namespace otium::backend
