#pragma once

#include <vector>

#include "cli/command.h"
#include "cli/results.h"

// What `exec`, `eval` and `batch submit` share: items come from a file, and results go to another.
namespace otium::cli {

inline constexpr std::string_view items_help =
    "CSV, TSV, .xlsx, Parquet, JSON, batch lines, or a folder of files; - reads standard input";

// `own`, then the options about items, results and limits.
std::vector<Parameter> with_item_options(std::vector<Parameter> own);

Result<plan::Window> find_window(const Arguments& arguments, const plan::Catalog& catalog);

Result<tables::Conventions> read_conventions(const Arguments& arguments);

// Reads and checks every row of the file or folder called `name`, and takes the sample if one is asked for.
// Says on standard error what it assumed and which rows are bad. The arguments complete the `options`.
Result<Spool> read_items(const Arguments& arguments, tables::ByteSource source, const std::string& name,
                         const plan::Plan& plan, tables::ConversionOptions options);

}  // namespace otium::cli
