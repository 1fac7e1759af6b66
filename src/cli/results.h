#pragma once

#include <functional>
#include <string>

#include "cli/command.h"
#include "cli/file.h"

namespace otium::cli {

inline constexpr Parameter out_option = option("--out", "FILE",
                                               "Where results go: a table for .csv, .tsv, .xlsx or .parquet, "
                                               "else JSON Lines (default: standard output)");
inline constexpr Parameter flat_flag =
    flag("--flat", "Give JSON a table's columns; a .json file is then an array");
inline constexpr Parameter keep_text_flag =
    flag("--keep-text", "Write .csv and .tsv cells exactly, even those that a spreadsheet would calculate");

// Hands all of a run set's output lines to the sink.
using OutputSource = std::function<Result<>(const tables::ByteSink&)>;

// What a table of results shows besides the output lines. Either may be null.
struct TableExtras {
  Spool* spool = nullptr;            // each row repeats the item's own cells
  const plan::Plan* plan = nullptr;  // each declared field has a column, even if no answer has it
};

// Fails now for an --out that could not be written after the work is paid for, or that is the items' own
// file.
Result<> check_out_path(const Arguments& arguments, const std::string& items_path = {});
// The same once the items are known, for a format that cannot hold every table.
Result<> check_out_fits(const Arguments& arguments, TableExtras extras);

// Writes to --out, in the format that its extension names. The file is replaced whole or not at all.
Result<> write_results(const Arguments& arguments, const OutputSource& source, TableExtras extras = {});

// The same, and the set run's line, if there is one, goes to standard output.
Result<> deliver(const Arguments& arguments, const OutputSource& output, const Json& set_run,
                 TableExtras extras);

}  // namespace otium::cli
