#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "tables/cell.h"

namespace otium::tables {

inline constexpr std::size_t max_table_columns = 16384;  // as many as a spreadsheet has

// What a workbook or a Parquet file has in a cell besides its text.
struct StoredCell {
  Cell cell;
  std::string problem;  // why its text is not what its user sees; worded to follow "the cell"
};

// One row of a table, as text.
struct Row {
  std::int64_t number = 0;  // as a spreadsheet numbers it
  std::vector<std::string> cells;
  std::optional<std::size_t> misquoted_cell;  // the one whose quotes do not pair up
  std::size_t cells_left_out = 0;
  std::map<std::size_t, StoredCell> stored;  // by column

  // Keeps a row of any width small. One cell past the limit stands for all the rest, and is filled if any of
  // them is, so that the row is still seen to be too wide.
  void add_cell(std::string_view text) {
    if (cells.size() <= max_table_columns) {
      cells.emplace_back(text);
      return;
    }
    ++cells_left_out;
    if (!trim(text).empty()) cells.back() = text;
  }

  std::size_t filled_cells() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(cells, [](const std::string& cell) { return !trim(cell).empty(); }));
  }
};

}  // namespace otium::tables
