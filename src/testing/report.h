#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "testing/case_runner.h"

namespace otium::testing {

struct CaseReport {
  std::string name;
  std::vector<std::string> failures;

  // A case that is written with `items` has their runs in `items`, and the set run, if its workflow has set
  // steps, as `run`. Any other case has only `run`.
  std::vector<ObservedRun> items;
  std::optional<ObservedRun> run;

  bool passed() const { return failures.empty(); }
};

// The JSON is the same offline and over HTTP. A case is {name, pass, failures: [text], run: RUN, items?:
// [RUN]}, and a RUN is {custom_id, status, outcome, nodes: [{key, status, reason, attempts, prompt,
// output}]}. `prompt` is text, or null for a step that made no call.
Json describe_case(const CaseReport& report);
Json describe_cases(const std::vector<CaseReport>& cases);  // {passed, failed, cases}

}  // namespace otium::testing
