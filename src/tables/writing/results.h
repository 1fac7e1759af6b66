#pragma once

#include <functional>

#include "tables/spool.h"
#include "tables/writing/result_table.h"

namespace otium::tables {

struct WriteOptions {
  bool keeps_text = false;  // CSV and TSV get no apostrophe before what looks like a formula
  bool is_flat = false;     // JSON has a table's columns
};

// A run set's results, and what else is known about its items.
struct Results {
  File& output_lines;                // in the order of the items, and perhaps the set run's after them
  const plan::Plan* plan = nullptr;  // these two may be null
  Spool* items = nullptr;
  WriteOptions options;

  FileInfo file() const { return items ? items->report.file : FileInfo(); }
};

// OpenAI's batch-output line as a line with one step, whose output is the text of a chat completion.
Json as_workflow_line(const Json& line);

// Each goes through all the results. Any line may add a column, so a writer needs both.
Result<> visit_results(const Results& results, const std::function<Result<>(const ItemResult&)>& visit);
Result<ResultTable> lay_out(const Results& results, std::vector<std::string> own_columns,
                            bool with_set_line = true);

}  // namespace otium::tables
