#pragma once

#include <optional>

#include "store/tables/run_sets.h"
#include "store/vault.h"

// Retention deletes a run set's content (inputs, answers and output lines) and keeps its records. It takes a
// page of runs at a time, in order, so the first run that still has an output line shows where to go on.
namespace otium::store {

// False from the moment that retention has deleted any of the set's content.
bool has_content(Sql& sql, const RunSet& set);

// Of the sets that ended by then and still have content, the oldest.
std::optional<RunSet> find_set_past_retention(Sql& sql, Instant ended_before);

// Deletes the next page, and with the last one sets `content_deleted_at`. Replicas may call it at once.
void delete_page_of_content(Sql& sql, const Key& key, const RunSet& set, Instant now);

// The opposite, for a disposable set that has ended: deletes a page of its runs, and keeps the answers that
// they bought and what their items are known by. False once nothing is left to delete.
bool discard_page(Sql& sql, const RunSet& set, Instant now);

}  // namespace otium::store
