#pragma once

#include "cli/command.h"

namespace otium::cli {

Command account_commands();
Command admin_commands();
Command api_key_commands();
Command assets_commands();
Command auth_commands();
Command batch_commands();
Command completion_command();
Command eval_command();
Command exec_command();
Command run_commands();
Command run_set_commands();
Command tool_commands();
Command webhook_commands();
Command workflow_commands();
Command workflow_apply_command();
Command workflow_test_command();
Command workflow_validate_command();

}  // namespace otium::cli
