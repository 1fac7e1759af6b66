#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/command.h"
#include "config/config.h"
#include "expr/assets.h"
#include "plan/plan.h"

// The options of the commands that run a workflow without a server: whom to ask, and where the state is.
namespace otium::cli {

// `own`, then these options.
std::vector<Parameter> with_exec_options(std::vector<Parameter> own);

bool selects_backend(const Arguments& arguments);
Result<config::Config> config_for(const Arguments& arguments);
// Rejects a product of the plan that has no backend, and under --max-cost one that is unpriced.
Result<> check_models(const Arguments& arguments, const config::Config& config, const plan::Plan& plan,
                      const plan::Window& window);
Result<expr::Assets> assets_for(const Arguments& arguments, const plan::Plan& plan);

// Also refuses the steps that could never end without a server.
using ToolUrls = std::map<std::string, std::string>;
Result<ToolUrls> tool_urls_for(const Arguments& arguments, const plan::Plan& plan);

}  // namespace otium::cli
