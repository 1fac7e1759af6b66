#pragma once

#include "tables/table_items.h"

namespace otium::tables {

// The table in an .xlsx workbook: that of the sheet that the options name, or else of the visible sheet whose
// header fits best. Refuses when two fit alike.
Result<Table> open_workbook(const ByteSource& source, const std::string& file_name,
                            const ReadOptions& options);

}  // namespace otium::tables
