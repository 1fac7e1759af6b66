#pragma once

#include <string>

#include "service/context.h"
#include "store/resolved_models.h"

// What the user of `exec` can decide when a requested name resolves to another model.
namespace otium::service {

// Stops reusing the answers of every model that is not the current one for its name.
Result<> supersede_previous_models(const Context& context, Id account);

// Lets the run set, and later ones, mix the answers of the models that it has.
Result<> accept_models(const Context& context, Id account, Id run_set);

Result<bool> has_superseded_model(const Context& context, Id run_set);

// Returns a clause that names both models.
std::string format_model_change(const store::ModelChange& change);

}  // namespace otium::service
