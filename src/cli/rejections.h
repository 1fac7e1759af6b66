#pragma once

#include <string_view>

#include "base/json.h"

namespace otium::cli {

// Adds to a summary what a model really said in a step that failed with `invalid_output`, and what would cure
// it. `rejections` is as `wire::describe_rejections` makes it, or null.
void print_rejections(const Json& rejections, std::string_view step_key);

}  // namespace otium::cli
