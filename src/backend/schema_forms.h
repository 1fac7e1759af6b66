#pragma once

#include <optional>
#include <string>

#include "backend/dialect.h"

// Servers differ in how they can be asked for JSON, and no list of them stays true. So when one refuses the
// form that it was asked in, the next is tried. Nothing is lost by a weaker form but tries: every answer is
// validated against the whole schema.
namespace otium::backend {

// Whether a call asks for `schema`, which may be null. A body's own response format wins.
bool adds_schema(plan::Endpoint endpoint, const Json& body, const Json* schema);

// The form to try after a call that added a schema was refused. Nullopt when the refusal is about something
// else, or no form is left.
std::optional<SchemaForm> next_schema_form(SchemaForm refused, const core::Refusal& refusal);

// What a model is told of a schema that its server does not take.
std::string schema_instruction(const Json& schema);

// Changes a chat's body to one of the last two forms.
void ask_in_prompt(Json& body, const Json& schema, SchemaForm form);

}  // namespace otium::backend
