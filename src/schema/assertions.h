#pragma once

#include <string>

#include "schema/rule.h"
#include "schema/schema.h"

// The checks that look at one value and apply no other rule.
namespace otium::schema {

bool passes(const Values& check, const Json& value);
bool passes(const Bound& check, const Json& value);
bool passes(const MultipleOf& check, const Json& value);
bool passes(const Size& check, const Json& value);
bool passes(const Matches& check, const Json& value);
bool passes(const Unique& check, const Json& value);

// The violation of a check that has failed. The caller fills in its pointer.
Violation violation_of(const Values& check);
Violation violation_of(const Bound& check);
Violation violation_of(const MultipleOf& check);
Violation violation_of(const Size& check);
Violation violation_of(const Matches& check);
Violation violation_of(const Unique& check);

}  // namespace otium::schema
