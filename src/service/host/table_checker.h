#pragma once

#include <stop_token>

#include "service/context.h"

namespace otium::service {

// Makes run sets of the batches that are `validating`, one at a time, until it is stopped. A check that a
// crash or a stop cuts short is begun again, here or by another replica.
void run_table_checks(const Context& context, const std::stop_token& stop);

}  // namespace otium::service
