#pragma once

#include <functional>
#include <string>

#include "store/sql/database.h"

namespace otium::store {

// The version of the schema that this program writes.
int current_schema_version();

// Aborts if a store of version `found` is too new to touch.
void refuse_newer_schema(std::int64_t found);

// Takes a store of version `found`, 0 when empty, to the current one, giving `run_script` the SQL for each
// step.
void migrate(Database::Kind kind, std::int64_t found,
             const std::function<void(const std::string&)>& run_script);

}  // namespace otium::store
