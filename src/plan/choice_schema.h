#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

// How `output.constrain` asks for one of a list of texts: as a schema for {"answer": TEXT}, since an object
// is what every server with structured output can be held to.
namespace otium::plan {

Json choice_schema(Json::Array texts);

// The texts, if `schema` is one of these, for a dialect that has a more direct way to ask. Otherwise empty.
const Json::Array& choices_in(const Json& schema);

// The text in an answer that fits such a schema.
std::optional<std::string> unwrap_choice(std::string_view answer);

}  // namespace otium::plan
