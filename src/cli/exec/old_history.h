#pragma once

#include <string>

#include "service/context.h"

namespace otium::cli {

// Makes the answers in a state folder of format 1 reusable. That format kept who had answered beside the
// store, in the file at `path`. Call it before any tool's address is changed, since the store knows only the
// last one.
Result<> adopt_old_answers(const service::Context& context, Id account, const std::string& path);

}  // namespace otium::cli
