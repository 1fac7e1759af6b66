#pragma once

#include "cli/file.h"
#include "config/config.h"
#include "expr/assets.h"

namespace otium::cli {

// Warns of what the first items show about a workflow's prompts: a long text that rows share but that a
// server cannot cache, and prompts that are longer than a server's context. Without `assets` they count as
// empty, and without `config` no context is known.
Result<> advise_on_prompts(const plan::Plan& plan, Spool& spool, const expr::Assets& assets = {},
                           const config::Config& config = {});

}  // namespace otium::cli
