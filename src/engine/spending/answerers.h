#pragma once

#include <span>

#include "config/config.h"
#include "core/reuse.h"
#include "store/tables/endpoints.h"

// Who is asked, in the sense of core/reuse.h. These ids are stored, so how they are made must never change.
namespace otium::engine {

core::AnswererId simulated_answerer();
core::AnswererId named_model(std::string_view name);
// A model that was given no name is asked for by its product's, so only its server tells it from another.
core::AnswererId unnamed_model(std::string_view server_url, std::string_view product);
core::AnswererId tool_answerer(const store::Destination& tool);

// The one of these that answers for `product` at `placement`. With fields that the placement sets or drops, a
// model is asked something else, and so counts as another.
core::AnswererId answerer_at(const config::Config& config, std::string_view product,
                             const plan::Placement& placement);

// For every product in the catalog, and for these tools.
core::Answerers present_answerers(const config::Config& config, std::span<const store::ToolRecord> tools);

// A text that changes whenever someone else would be asked for one of the plan's steps.
std::string digest_of_answerers(const core::Answerers& answerers, const plan::Plan& plan);

}  // namespace otium::engine
