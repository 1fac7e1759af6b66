#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "service/context.h"
#include "service/paging.h"
#include "service/views/progress.h"
#include "store/tables/run_queries.h"

namespace otium::service {

// A run set, and how far it has got.
struct RunSetView {
  store::RunSet row;
  std::shared_ptr<const plan::Plan> plan;
  store::Pins pins;
  SetProgress progress;
  std::optional<core::StatusAndOutcome> set_run;  // absent until the set run begins
  std::string error;                              // why the whole set failed or cannot be loaded; else empty
  std::vector<store::RunSet> successors;
  Json table;                           // as `store::read_table` gives it
  std::optional<std::string> filename;  // that its job was submitted as
  store::ProviderBatchTotals provider_batches;
  std::vector<store::ModelChange> model_conflicts;
};

// Takes the same time whatever the number of runs.
Result<RunSetView> get_run_set(const Context& context, Id account, Id run_set);

// Newest first. A page of run sets with very many steps may be shorter than its limit. `search` keeps the
// one with that id, or those with that text in the name of their file or workflow.
Result<Listing<RunSetView>> list_run_sets(const Context& context, Id account, const Page& page,
                                          std::string_view search = {});

// Returns at once: the runs end over the next seconds. A run set that has ended stays as it is.
Result<RunSetView> cancel_run_set(const Context& context, Id account, Id run_set);

// Deletes now what retention would: the inputs, answers and output files of a run set that has ended. It
// reads none of them, so it also works on a damaged one. If it fails part of the way, it can be repeated.
Result<RunSetView> delete_run_set_content(const Context& context, Id account, Id run_set);

}  // namespace otium::service
