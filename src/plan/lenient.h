#pragma once

#include <optional>
#include <string_view>

#include "base/json.h"
#include "schema/schema.h"

// How `output.lenient` reads an answer that is nearly right. Where it would have to guess, it finds nothing.
namespace otium::plan {

// The one of `choices`, by their keys, that `text` spells apart from letter case and from the quotes,
// emphasis and full stop around it.
const Json::Member* find_loose_choice(const Json::Object& choices, std::string_view text);

// The one value in `text` of a type that `shape` allows.
std::optional<Json> find_json_in_prose(std::string_view text, const schema::Shape& shape);

// `value`, in which each text that differs from one of its `enum` only by letter case is spelt as there.
Json with_enum_spellings(const Json& value, const schema::Shape& shape);

}  // namespace otium::plan
