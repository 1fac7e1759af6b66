#pragma once

#include <string_view>

#include "service/context.h"
#include "service/views/run_view.h"

namespace otium::service {

// Each leaves an order for the engine that owns the run, waits until its effect is stored, and gives the run.
Result<RunView> cancel_run(const Context& context, Id account, Id run);
Result<RunView> resume_step(const Context& context, Id account, Id run, std::string_view node_key,
                            Json output);

}  // namespace otium::service
