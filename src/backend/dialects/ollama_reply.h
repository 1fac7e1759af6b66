#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend/dialect.h"

namespace otium::backend {

// Returns a response of /api/chat or /api/embed in OpenAI's form, or nullopt if `body` is not a finished
// response of those routes.
std::optional<std::string> translate_ollama_response(const Target& target, std::string_view body);

}  // namespace otium::backend
