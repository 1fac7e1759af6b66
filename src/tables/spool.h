#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tables/conversion.h"
#include "tables/file.h"

namespace otium::tables {

// A user's items, read and checked to the end before anything is spent. They are kept in temporary files, so
// memory need not hold them, and the original may change while they run.
struct Spool {
  File batch_lines;
  File cells;
  ConversionReport report;

  static Result<Spool> fill(ItemFile file, const plan::Plan& plan, const ConversionOptions& options);
  static Result<Spool> copy_of(const ItemSource& items, FileInfo file);  // as `copy_items` writes them

  // Each starts from the first item, which ends any source that was asked for earlier. The first leaves out
  // the items' cells and line numbers.
  Result<ItemSource> items();
  Result<ItemSource> items_with_cells();
  Result<> for_each(const std::function<Result<>(Item)>& visit);  // with cells

  // So many of the items at random, spread evenly over the values of a column if one is given.
  Result<Spool> sample(std::int64_t size, std::int64_t seed, std::optional<std::size_t> column = {});
};

// A column's place among an item's cells. The refusal says that the column is `needed_by` that option.
Result<std::size_t> find_column(const FileInfo& file, const std::string& name, std::string_view needed_by);

std::string text_of_cell(const Item& item, std::size_t column);

}  // namespace otium::tables
