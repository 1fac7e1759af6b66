#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "service/context.h"
#include "service/submit/predecessor.h"

namespace otium::service {

struct RerunRequest {
  std::optional<std::int64_t> version;  // absent: the newest that is not retired
  std::vector<std::string> from;        // steps to run again even if nothing about them changed
  std::string completion_window;        // empty: the source's
  std::optional<Money> max_cost;
  bool is_new = false;  // start one even if the same rerun was made before
  bool dry_run = false;
  ExpectedVersions expected;
};

// Runs the whole job that the set belongs to: every item of the set that its continuations go back to. The
// report is {workflow_version, asset_version, runs, rerun_steps: [key], carried_steps: [key], steps:
// [{node_key, rerun, carried}], excluded, estimated_cost_usd}. `excluded` counts the items whose input no
// longer fits the workflow.
Result<Successor> rerun_run_set(const Context& context, Id account, Id run_set, const RerunRequest& request);

}  // namespace otium::service
