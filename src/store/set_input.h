#pragma once

#include "core/lists/output_feed.h"
#include "store/open_set.h"

// What `set` names in a set step: {total, succeeded, nodes: {KEY: {outputs: [{custom_id, output}]}}}. For a
// continuation that is the whole job: the items that it left alone, and its own in their places.
namespace otium::store {

Json gather_set_input(Sql& sql, const OpenSet& set);

// Gives a set run its input, without the outputs that its steps read only in pages, and a feed to each of
// those steps.
void prepare_set_run(Sql& sql, const OpenSet& set, core::Run& run);

// The next few megabytes of the list of such a step. `from_run` is 0 at first, and then as the last page gave
// it.
core::OutputPage read_output_page(Sql& sql, const OpenSet& set, int step, Id from_run);

}  // namespace otium::store
