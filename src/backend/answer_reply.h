#pragma once

#include <cstddef>

#include "backend/dialect.h"

namespace otium::backend {

// Reads a 2xx reply in OpenAI's form: an Answer, unless the body holds an error or no finished answer.
CallResult read_answer_reply(const Target& target, http::Reply reply, std::size_t request_bytes);

}  // namespace otium::backend
