#pragma once

#include <span>

#include "base/json.h"
#include "expr/assets.h"
#include "expr/step_result.h"

namespace otium::expr {

// Everything that a path can name, borrowed for one evaluation.
struct Scope {
  const Json& input;                  // in a set run, what `set` names: {total, succeeded, nodes}
  std::span<const StepResult> steps;  // in the plan's order
  const Assets& assets;
  const Json* each_value = nullptr;
  int each_index = 0;
  const Json* output = nullptr;  // the answer that an `expr` validator is judging
};

}  // namespace otium::expr
