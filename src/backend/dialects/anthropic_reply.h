#pragma once

#include "base/json.h"

namespace otium::backend {

// One of Anthropic's messages as OpenAI's chat completion. A message does not say when it was made, so
// `created` is 0.
Json to_chat_completion(const Json& message);

}  // namespace otium::backend
