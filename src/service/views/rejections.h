#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "service/context.h"

namespace otium::service {

// Equal answers that were rejected.
struct RejectedAnswer {
  std::string text;  // cut short
  std::int64_t count = 0;
  std::string custom_id;  // of the first item that got it
};

// What a model said in the tasks of one step whose every try was rejected. Each task counts by its last try.
struct StepRejections {
  std::string key;
  std::int64_t runs = 0;       // in which the step failed so
  std::int64_t examined = 0;   // tasks, of the first few hundred of those runs
  std::int64_t truncated = 0;  // those of them that the token limit cut off
  std::int64_t lenient = 0;    // that `output.lenient` would have accepted, at some try
  bool can_constrain = false;  // some missed a `one_of`, and the step lacks `output.constrain`
  bool can_repair = false;     // the step has no try with feedback
  std::vector<RejectedAnswer> commonest;
};

// For the few model steps that failed with `invalid_output` most often. Empty once the content is deleted.
Result<std::vector<StepRejections>> list_rejections(const Context& context, Id account, Id run_set);

}  // namespace otium::service
