#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "store/sql/database.h"

// Copies whole stores. Sealed values are copied as they are, so no key is needed.
namespace otium::store {

// Writes one moment of the SQLite store at `source`, which may be in use, into `destination`, which must be
// empty or absent.
Result<> back_up_sqlite(const std::string& source, const std::string& destination);

// Copies every row in one transaction, and gives their number. Refuses a destination that has been used.
Result<std::int64_t> copy_to_postgres(Database& sqlite, Database& postgres);

}  // namespace otium::store
