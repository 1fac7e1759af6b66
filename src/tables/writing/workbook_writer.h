#pragma once

#include "tables/writing/results.h"

namespace otium::tables {

// Refuses items that a sheet cannot hold: too many, too wide, or with too long a cell.
Result<> check_workbook_limits(Spool* items, const plan::Plan* plan);

// The results are the sheet "results". Rows that `result.rows_from` adds past Excel's limit go on in further
// sheets, and the set run's line is the sheet "set". An output that is too long for a cell is cut, and the
// row's `error` says so.
Result<> write_workbook(const Results& results, const ByteSink& sink);

}  // namespace otium::tables
