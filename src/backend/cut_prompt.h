#pragma once

#include <cstddef>
#include <optional>

#include "base/json.h"
#include "core/answer.h"

// Some servers, Ollama among them, cut a prompt that is too long and answer what is left. Only the count of
// prompt tokens shows it: a word takes at least a token.
namespace otium::backend {

// A quick test that nearly every answer passes, so that its request need not be looked at.
bool may_be_cut(const core::Usage& usage, std::size_t request_bytes);

// The `context_overflow` that an answer stands for when its server read less than half of the request's
// words.
std::optional<core::Refusal> find_cut_prompt(const core::Usage& usage, const Json& request);

}  // namespace otium::backend
