#pragma once

#include <functional>
#include <vector>

#include "base/crypto.h"
#include "store/tables/run_sets.h"

namespace otium::store {

// A run set with its continuations, and theirs.
struct Lineage {
  RunSet origin;
  std::vector<RunSet> continuations;  // oldest first
};

// The whole chain that `set` belongs to, as far as retention has left its continuations.
Lineage trace_chain(Sql& sql, const RunSet& set);

// What the set steps of `set` read. Whatever was still running when `set` was made is left out, so that the
// answer is always the same. It begins at the earliest set of the chain that still has its content.
Lineage trace_for_set_steps(Sql& sql, const RunSet& set);

// For each of the origin's runs from `first` to `last`, the last run that continued it and has ended, or
// itself.
std::vector<Id> latest_runs(Sql& sql, const Lineage& lineage, Id first, Id last);

// Gives the latest output line of each item on the page that begins at `first`, in order. Returns the id at
// which the next page begins.
Id read_latest_results(Sql& sql, const Key& key, const Lineage& lineage, Id first,
                       const std::function<void(Id origin_run, std::string_view line)>& reader);

// The output line of the last set run that has ended; empty when there is none.
std::string read_latest_set_result(Sql& sql, const Key& key, const Lineage& lineage);

}  // namespace otium::store
