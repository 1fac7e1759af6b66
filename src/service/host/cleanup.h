#pragma once

#include <stop_token>

#include "service/context.h"

namespace otium::service {

// Deletes expired files, old deliveries, content past its retention and abandoned drafts, in short
// transactions, until it is stopped.
void run_cleanup(const Context& context, const std::stop_token& stop);

}  // namespace otium::service
