#pragma once

#include "backend/dialect.h"

namespace otium::backend {

// A chat's body in OpenAI's form as the parameters of Anthropic's Messages API. `schema` is as for
// `Dialect::make_call`.
//
// Fields that only tune sampling, which that API does not have, are left out. Any other field that has no
// translation passes through: it may be one of Anthropic's own, and if it is not, the refusal names it.
Json to_anthropic_request(const Target& target, Json body, const Json* schema);

}  // namespace otium::backend
