#pragma once

#include "http/message.h"
#include "surroundings.h"

namespace otium::simulation {

// What a model server or a tool that is in working order says to the call.
http::Reply answer_to(const http::Call& call, const Surroundings& world);

// What the backend bills for a direct call with this reply.
Money compute_bill(const http::Reply& reply);

}  // namespace otium::simulation
