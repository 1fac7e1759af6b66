#pragma once

#include <optional>
#include <string>

#include "service/context.h"
#include "store/tables/endpoints.h"

// What tools and webhooks have in common.
namespace otium::service {

// Sets the URL if one is given, and makes a new signing secret if asked to. Refuses a URL that the egress
// rules forbid, and a destination that is left without one.
Result<> change_destination(const Context& context, store::Destination& destination,
                            const std::optional<std::string>& url, bool new_secret);

}  // namespace otium::service
