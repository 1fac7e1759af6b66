#pragma once

#include <optional>

#include "store/commit/commit.h"

namespace otium::store {

// How held runs get their money.
//
// A run reserves the p95 cost of all that it has yet to do, and is held while its account cannot cover that.
// It is held either before it has started, or later, when it has outgrown its reservation and needs topping
// up. Runs that have started are served first, and no other run starts while one of them waits. Otherwise new
// runs would take each cent that comes free, and half-paid runs would never finish.

// The accounts that have a held run.
std::vector<Id> accounts_with_held_runs(Sql& sql);

// Reserves for as many of the account's held runs as its money covers: first those that have begun, then the
// rest by deadline. Runs in another engine's slices are left to it. Notes the outcome in `receipt`. The
// caller holds the locks on the engines and on the account.
void fund_held_runs(Sql& sql, Id account, Instant now, Receipt& receipt);

}  // namespace otium::store
