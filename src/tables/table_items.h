#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "tables/fields.h"
#include "tables/item_file.h"
#include "tables/row.h"

namespace otium::tables {

// A table whose header has been found, in whatever format it is stored.
struct Table {
  FileInfo info;                // its name, and whether it has a byte-order mark
  Row header;                   // without cells when the file has no rows
  std::size_t least_width = 0;  // it has so many columns, even if the header names fewer
  std::vector<Row> sample;      // the first few rows below it, which show how numbers and dates are written
  DecimalMark usual_decimal_mark = DecimalMark::probably_point;  // for a sample that shows none
  std::function<Result<std::optional<Row>>()> rows;              // all below the header that are not empty
};

// The fields that a header is expected to name.
std::vector<Field> fields_to_find(const ReadOptions& options);

// How many of the fields a row names, which is how a header is found.
std::set<std::string> comparable_names(std::span<const Field> fields);
std::size_t count_named(const Row& row, const std::set<std::string>& names);

// Table::rows, from a reader that starts at the top.
auto rows_below(std::int64_t header, auto reader) {
  return [header, reader = std::move(reader)]() -> Result<std::optional<Row>> {
    std::optional<Row> row = TRY(reader->next());
    while (row && row->number <= header) row = TRY(reader->next());
    return row;
  };
}

// Each row is an item, whose input has a property for each column that the schema names. Without a schema it
// has every column, as text. Refuses a header that lacks a required column or names one twice.
Result<ItemFile> open_table(Table table, const ReadOptions& options);

}  // namespace otium::tables
