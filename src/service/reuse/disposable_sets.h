#pragma once

#include "service/context.h"
#include "store/tables/run_sets.h"

// For an account that works on one run set at a time, as `exec` does. Of its earlier sets only the answers
// that they bought are kept, so that its store grows with new answers and not with repeats.
namespace otium::service {

// The account's run sets that have not been discarded, newest first.
Result<std::vector<store::RunSet>> list_undiscarded_sets(const Context& context, Id account);

// Requires a set that has ended.
Result<> discard_run_set(const Context& context, const store::RunSet& set);

// Lets a live set spend `more` than it has so far, or without limit, at the catalog's present prices.
// Requires that no engine is running.
Result<> allow_spending(const Context& context, const store::RunSet& set, std::optional<Money> more);

Result<Money> cost_of_all_run_sets(const Context& context, Id account);

}  // namespace otium::service
