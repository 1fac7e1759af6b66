#pragma once

#include "store/commit/commit.h"

namespace otium::store {

// The rows of the runs themselves. Only their owner writes these, so they need no lock. Gives the number
// of shared answers among them, for `merge_recent_answers`.
std::int64_t write_runs(Sql& sql, const SetChanges& changes);

// What follows from them: counts, charges, reservations and events. The caller holds the account's lock.
void write_consequences(Sql& sql, const PublicIds& ids, const SetChanges& changes, Instant now);

}  // namespace otium::store
