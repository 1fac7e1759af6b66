#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "config/config.h"
#include "store/open_set.h"
#include "store/provider/batches.h"

// The last safe moment to stop waiting for a provider's batches.
namespace otium::engine {

// How long the set's remaining calls should take if they are sent directly. `open_runs` says for each step in
// how many runs it has not ended.
Duration time_of_direct_calls(const config::Config& config, const config::Pool& pool,
                              const store::OpenSet& set, std::span<const std::int64_t> open_runs);

// How much of a window to keep for work that is `needed`, which is no longer than the window.
constexpr Duration reserve_for(Duration needed, Duration window) {
  return std::min(2 * needed, (needed + window) / 2);
}

// Returns the pool in whose batches the calls for `product` go, or null if they are sent directly.
const config::Pool* find_batch_pool(const config::Config& config, std::string_view product);

// Returns the products whose calls are expected to go in batches, in a completion window of this length.
std::set<std::string, std::less<>> list_batch_products(const config::Config& config, Duration window);

// For a run set that has the pool to itself.
//
// The moment leaves time for the provider to cancel, and then twice as long as the rest should take directly,
// or a twelfth of the window if that is more. Where the window is too short for twice, the slack is halved.
store::DirectPlan plan_direct_calls(const config::Config& config, const config::Pool& pool,
                                    const store::OpenSet& set, std::span<const std::int64_t> open_runs);

// Run sets that would send directly at the same time slow each other down. This gives the moment for each of
// the batches, brought forward so that they take turns at their pool, but not into the first half of a
// window.
std::vector<Instant> latest_starts_in_turn(std::span<const store::ProviderBatch> batches);

}  // namespace otium::engine
