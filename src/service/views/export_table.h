#pragma once

#include <memory>

#include "service/views/export.h"
#include "store/tables/run_sets.h"
#include "tables/formats.h"

namespace otium::service {

// The results of a run set and the items that they are for, as they stood at one time, in temporary files.
struct SpooledResults {
  std::shared_ptr<const plan::Plan> plan;  // null for an ordinary batch
  std::vector<store::RunSet> sets;         // that they are from, the first with all the items
  tables::File output_lines;
  tables::Spool items;  // with their inputs only where the table needs them
};

struct ExportScope {
  bool is_whole = false;  // the lines of `export_whole_output`, and not those of `export_output`
  // Items that have not ended have a row too, as `pending`, and batch lines' inputs become columns.
  bool has_all_inputs = false;
};

Result<SpooledResults> spool_results(const Context& context, Id account, Id run_set, ExportScope scope);

// The same table as `otiumctl exec` writes. It is made whole before the first piece is given.
Result<Lines> export_table(const Context& context, Id account, Id run_set, ExportScope scope,
                           const tables::OutputFormat& format, tables::WriteOptions options);

}  // namespace otium::service
