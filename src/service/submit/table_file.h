#pragma once

#include <functional>
#include <memory>

#include "service/submit/batch_request.h"
#include "service/submit/set_builder.h"

// An uploaded table as a batch's items. Each run keeps its row's cells, so that the results can repeat them.
namespace otium::service {

// Requires a request with a `table`. It refuses what can be refused without reading the file.
Result<Draft> draft_table(const Context& context, Id account, const BatchRequest& request,
                          const std::optional<std::string>& request_key);

struct ReadTable {
  std::unique_ptr<SetBuilder> builder;
  tables::ConversionReport report;
};

// Reads it as `otiumctl` would. The runs are staged if the draft has a request key, and otherwise only
// priced. It stops, as unavailable, soon after `is_wanted` turns false.
Result<ReadTable> read_table_file(
    const Context& context, Draft draft, const BatchRequest& request,
    const std::function<bool()>& is_wanted = [] { return true; });

}  // namespace otium::service
