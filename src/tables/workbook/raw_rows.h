#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tables/workbook/workbook.h"

namespace otium::tables {

inline constexpr std::int64_t max_sheet_rows = 1'048'576;

// Cells of one column that were merged, and so all show the value of the first.
struct MergedCells {
  std::int64_t first_row = 0;
  std::int64_t last_row = 0;
  std::size_t column = 0;
};

// A cell as a sheet's XML has it.
struct RawCell {
  std::size_t column = 0;
  std::string type;
  std::size_t style = 0;
  bool has_formula = false;
  bool has_value = false;
  std::string content;
};

struct RawRow {
  std::int64_t number = 0;
  bool is_hidden = false;
  std::vector<RawCell> cells;  // those that hold something, from left to right
};

// Parses a sheet's XML a row at a time.
class RawRows final : XmlListener {
 public:
  RawRows(const Workbook& workbook, const Workbook::Sheet& sheet)
      : workbook_(workbook), reader_(*workbook.archive, sheet.part, *this) {}

  Result<std::optional<RawRow>> next();
  std::vector<MergedCells>& merged() { return merged_; }  // after the last row

 private:
  void open(std::string_view element, Attributes attributes) override;
  void close(std::string_view element) override;
  void add_text(std::string_view text) override;

  const Workbook& workbook_;
  XmlReader reader_;
  std::deque<RawRow> finished_;
  RawRow row_;
  std::size_t row_bytes_ = 0;
  std::optional<RawCell> cell_;
  std::size_t next_column_ = 0;
  CellText text_;
  std::vector<MergedCells> merged_;
  std::string problem_;
};

}  // namespace otium::tables
