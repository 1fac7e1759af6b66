#pragma once

#include "tables/table_items.h"
#include "tables/writing/results.h"

// Parquet is read and written by Apache Arrow, in the program `otium-parquet` of the Python package. The
// environment variable OTIUM_PARQUET may give its path.
namespace otium::tables {

Result<Table> open_parquet(const ByteSource& source, const std::string& file_name);

// Fails, with the command that installs it, unless the program runs.
Result<> check_parquet_writer(Spool* items, const plan::Plan* plan);
Result<> write_parquet(const Results& results, const ByteSink& sink);

}  // namespace otium::tables
