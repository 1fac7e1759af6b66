#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace otium::plan {

// The properties of the input that the steps read by name, each once.
std::vector<std::string> input_fields(const Plan& plan);

// Whether a step reads `input` itself, with every property that it has.
bool reads_whole_input(const Plan& plan);

}  // namespace otium::plan
