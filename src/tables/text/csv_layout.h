#pragma once

#include <span>

#include "tables/fields.h"
#include "tables/table_items.h"
#include "tables/text_lines.h"

namespace otium::tables {

// Finds the separator and the header of CSV or TSV from its first lines. The header is the row that names the
// most of `fields`, and failing that the first that is as wide as the rows below it.
Result<Table> open_csv(TextLines lines, std::span<const Field> fields);

}  // namespace otium::tables
