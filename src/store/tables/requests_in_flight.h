#pragma once

#include <cstdint>
#include <set>
#include <span>

#include "base/ids.h"
#include "store/sql/sql.h"

// Which engine is asking each shared request. An engine gives a request up in the commit that stores its
// answer, so whoever takes it next finds that answer. The caller holds the lock on the engines.
namespace otium::store {

// Takes those that are free or the engine's already, and gives the ones that another engine has.
std::set<std::int64_t> take_requests(Sql& sql, Id engine, std::span<const std::int64_t> requests);

void release_requests(Sql& sql, Id engine, std::span<const std::int64_t> requests);
void release_all_requests(Sql& sql, Id engine);

}  // namespace otium::store
