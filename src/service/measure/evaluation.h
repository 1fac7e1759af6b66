#pragma once

#include <vector>

#include "eval/report.h"
#include "service/context.h"

namespace otium::service {

// Scores run sets as `otiumctl eval` scores its variants. Each stands for its whole job. They must have ended
// and have the same items, and the labels are columns of the table that the first was submitted as.
// The variants of the report lack their `shortcuts`.
Result<eval::Report> evaluate_run_sets(const Context& context, Id account, const std::vector<Id>& run_sets,
                                       const std::vector<eval::Question>& questions);

}  // namespace otium::service
