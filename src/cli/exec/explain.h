#pragma once

#include "cli/command.h"
#include "cli/exec/local_workflow.h"

namespace otium::cli {

// Prints the prompts of the item that --explain names, with each stored answer as today's validators judge
// it. It calls nothing, and creates no state folder.
Result<> explain_item(const Arguments& arguments, const LocalWorkflow& workflow, Spool& spool);

}  // namespace otium::cli
