#pragma once

#include "estimate/measurements.h"
#include "estimate/totals.h"

namespace otium::estimate {

// The tasks of one step that are left, as `Walk` has found them.
struct WorkLeft {
  Work certain;    // of a step that follows no other
  Work possible;   // that answers yet to come may rule out
  double due = 0;  // tasks whose earlier steps have stored answers, so their tokens are not those of a `Work`
};

// Corrects `unmeasured`, the step's estimate from its plan and requests, by what `measured` shows. It goes by
// ratios, so longer rows than the measured ones cost more.
StepTotals project(const StepTotals& unmeasured, const WorkLeft& left, const StepMeasurement& measured);

}  // namespace otium::estimate
