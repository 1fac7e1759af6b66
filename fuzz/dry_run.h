#pragma once

#include <string_view>

#include "base/json.h"

namespace otium::fuzz {

// Compiles a workflow and, if it has no error, takes one item through it with `answer` for every call.
void dry_run(std::string_view document, std::string_view input, std::string_view answer);

// A workflow whose step `last` has the given condition and message, and something of each kind to read.
std::string workflow_around(std::string_view condition, std::string_view message);

}  // namespace otium::fuzz
