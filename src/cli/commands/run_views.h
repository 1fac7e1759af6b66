#pragma once

#include "cli/limits.h"
#include "cli/server.h"

// What the commands for runs, run sets and batches have in common.
namespace otium::cli {

Result<> show_run(const Arguments& arguments, const Json& run);
std::string describe_cancellation(const Json& run_or_run_set);

inline constexpr Parameter continuation_window_option =
    option("--window", "WINDOW", "The new completion window (default: as before)");

inline constexpr Parameter price_only_flag =
    flag("--dry-run", "Show the steps and the price, and start nothing");

// The members that a request to continue or rerun takes from --window, --max-cost and --dry-run.
Result<Json> successor_request(const Arguments& arguments);

// Posts to the route of the ID argument, and warns of steps that will probably be rejected again.
Result<> continue_from(std::string_view route_pattern, const Arguments& arguments);

// Shows progress until the run set ends, then a summary; gives it as it ended.
Result<Json> wait_for(Server& server, const std::string& run_set_id, LimitWatch& watch);

}  // namespace otium::cli
