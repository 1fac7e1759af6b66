#pragma once

#include <string>
#include <vector>

#include "base/json.h"

// Says which prices a cost was calculated with. `prices` is as `wire::serialize_plan_prices` makes it.
namespace otium::cli {

bool has_example_prices(const Json& prices);

// A line for each hosted model.
std::vector<std::string> format_hosted_prices(const Json& prices);

}  // namespace otium::cli
