#pragma once

#include <optional>
#include <string>

#include "core/answer.h"
#include "service/context.h"
#include "service/paging.h"
#include "service/submit/batch_request.h"
#include "service/submit/set_builder.h"
#include "store/tables/run_sets.h"
#include "store/tables/table_checks.h"

// OpenAI's batches. A batch is a run set that was made from a file, and has that run set's key.
namespace otium::service {

struct Batch {
  store::RunSet row;
  core::RunCounts runs;
  core::Usage usage;
  std::optional<std::string> model;  // that answered its first lines
  Json metadata;
  // Set while its table is being checked, and if that never led to a run set. `row` then has only what the
  // request said, and when the check ended.
  std::optional<store::TableCheck::State> check;
  Json errors;  // why the check failed, as LineErrors::to_json
};

// Checks the whole file and stores its runs. A refusal creates nothing, and lists its faults in
// `details.errors`. A request that is repeated gives the batch that it made the first time.
// A large table is left to `run_table_checks`, and its batch is `validating` meanwhile.
Result<Batch> create_batch(const Context& context, Id account, const BatchRequest& request);

// Makes the same refusals, and creates nothing.
Result<SetEstimate> estimate_batch(const Context& context, Id account, const BatchRequest& request);

Result<Batch> get_batch(const Context& context, Id account, Id batch);
Result<Listing<Batch>> list_batches(const Context& context, Id account, const Page& page);
Result<Batch> cancel_batch(const Context& context, Id account, Id batch);

}  // namespace otium::service
