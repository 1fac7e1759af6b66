#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.h"
#include "plan/result_rows.h"
#include "tables/cell.h"
#include "tables/item.h"

namespace otium::tables {

struct ItemResult {
  Json line;               // of output, in the form of a workflow's
  Item item;               // empty where it is not known
  bool is_of_set = false;  // it is the set run's, and no item's
};

// Lays results out as a table of any format: the id, the row's own cells, a column for each output field, the
// status and the error. A workflow's `result` may choose other rows and columns. Every result must be given
// to `add_columns_of` before `fix_columns` is called, and that before the rest.
class ResultTable {
 public:
  struct Column {
    std::string name;
    std::optional<std::size_t> own;  // its place among the user's own columns, if it is one
  };
  using RowVisitor = std::function<Result<>(std::vector<Cell> cells)>;

  // `plan` may be null. With one, each field that it declares has a column, whether or not an answer has it.
  ResultTable(const plan::Plan* plan, std::vector<std::string> own_columns);

  void add_columns_of(const ItemResult& result);
  void fix_columns();

  const std::vector<Column>& columns() const { return columns_; }
  Result<> visit_rows(const ItemResult& result, const RowVisitor& visit) const;

 private:
  struct StepColumns {
    std::string key;
    std::optional<std::size_t> list;  // its place in `rows_from`
    std::vector<std::string> columns;
    std::map<std::string, std::size_t, std::less<>> positions;
    bool stays_json = false;  // it has too many fields for a column each
    bool has_source = false;  // a column says whether a shortcut learned each output

    void add(const std::string& column);
    const Json& output_in(const Json& line, const plan::ResultRow& row) const;
    void append_cells(std::vector<Cell>& cells, const Json& line, const plan::ResultRow& row) const;
  };

  void declare_columns(int step);
  StepColumns& step_named(std::string_view key);
  bool has_chosen_columns() const { return shape_ && !shape_->columns.empty(); }
  std::vector<plan::ResultRow> rows_of(const ItemResult& result) const;

  const plan::Plan* plan_;
  const plan::ResultShape* shape_;
  std::vector<std::string> own_columns_;
  std::vector<std::size_t> kept_columns_;  // indexes into those; the results replace the others
  std::vector<StepColumns> steps_;
  std::vector<Column> columns_;
};

// The names, changed where they are empty or repeated, for a format that needs them distinct.
std::vector<std::string> distinct_names(const std::vector<ResultTable::Column>& columns);

// For a format without number formats, in which a date is its text.
Json plain_value(Cell cell);

}  // namespace otium::tables
