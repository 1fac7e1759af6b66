#pragma once

#include <string>
#include <utility>

#include "expr/path.h"

namespace otium::plan {

// Why a step ends without a call.
struct Obstacle {
  StepStatus status = StepStatus::skipped;
  Reason reason = Reason::guard_false;
  std::string detail;  // names the path at fault
};

inline Obstacle obstacle_for(Reason reason, std::string detail) {
  const bool is_skip = reason == Reason::guard_false || reason == Reason::upstream_skipped ||
                       reason == Reason::upstream_failed;
  return {is_skip ? StepStatus::skipped : StepStatus::failed, reason, std::move(detail)};
}

}  // namespace otium::plan
