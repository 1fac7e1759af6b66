#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "tables/row.h"
#include "tables/workbook/raw_rows.h"

namespace otium::tables {

// What only a pass over a whole sheet shows.
struct SheetSurvey {
  std::vector<MergedCells> merged;  // by first row
  std::size_t width = 0;            // these two from the header on
  std::int64_t hidden_rows = 0;
};

// Refuses a sheet whose cells together hold more than `max_expanded_bytes`.
Result<SheetSurvey> survey_sheet(const Workbook& workbook, const Workbook::Sheet& sheet,
                                 std::int64_t header_row);

// The rows of a sheet that are not empty, with each cell as Excel shows it.
class SheetReader {
 public:
  SheetReader(std::shared_ptr<const Workbook> workbook, const Workbook::Sheet& sheet,
              std::vector<MergedCells> merged = {})
      : workbook_(std::move(workbook)), rows_(*workbook_, sheet), merged_(std::move(merged)) {}

  Result<std::optional<Row>> next();

 private:
  void fill_merged_cells(RawRow& row);

  std::shared_ptr<const Workbook> workbook_;
  RawRows rows_;
  std::vector<MergedCells> merged_;
  std::size_t next_merged_ = 0;
  std::map<std::size_t, std::pair<std::int64_t, RawCell>> reaching_down_;  // by column, with its last row
};

}  // namespace otium::tables
