#pragma once

#include "store/commit/commit.h"

namespace otium::store {

// Once a set has no slice left: starts its set run, which is when this gives true, or else ends the set, with
// its files and events. The caller holds the locks on the engines and on the account.
// `opened` may be null for a set that has been stopped.
bool conclude_set(Sql& sql, const PublicIds& ids, const RunSet& row, const OpenSet* opened,
                  const Commit& commit);

}  // namespace otium::store
