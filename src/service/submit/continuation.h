#pragma once

#include <string_view>

#include "service/context.h"
#include "service/submit/predecessor.h"

namespace otium::service {

struct ContinueRequest {
  std::string completion_window;  // empty: the source's
  std::optional<Money> max_cost;
  bool dry_run = false;
};

// An item is continued once, however and however often it is asked for. The report is {runs, inherited_nodes,
// rerunning_nodes, skipped_runs, rerun: [{node_key, reason, runs}]}, and in a dry run has
// `estimated_cost_usd` too.
Result<Successor> continue_run_set(const Context& context, Id account, Id run_set,
                                   const ContinueRequest& request);
Result<Successor> continue_run(const Context& context, Id account, Id run, const ContinueRequest& request);

}  // namespace otium::service
