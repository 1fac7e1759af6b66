#pragma once

#include "http/message.h"
#include "plan/plan.h"

namespace otium::backend {

inline constexpr std::string_view simulated_name = "simulated";  // the `model` of its replies

// What a pool of kind `simulated` replies: a placeholder that fits the requested schema and says what it is.
// Where `step` has a `one_of` validator, it is one of those values.
http::Reply simulate(const http::Call& call, const plan::Step* step = nullptr);

}  // namespace otium::backend
