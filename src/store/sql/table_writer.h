#pragma once

#include <deque>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "store/sql/sql.h"

namespace otium::store {

// Rows for one table, gathered to be written in one go.
class TableWriter {
 public:
  TableWriter(std::string_view table, std::initializer_list<std::string_view> columns)
      : table_(table), columns_(columns) {}

  // Appends cells; a row may take several calls. Text is borrowed until the rows are written.
  void add(Values cells) { cells_.insert(cells_.end(), cells); }
  Bytes keep(std::string bytes) { return {kept_.emplace_back(std::move(bytes))}; }

  void insert(Sql& sql) const {
    if (!cells_.empty()) sql.insert_rows(table_, columns_, cells_);
  }
  void update(Sql& sql) const {
    if (!cells_.empty()) sql.update_rows(table_, columns_, cells_);
  }

 private:
  std::string_view table_;
  std::vector<std::string_view> columns_;
  std::vector<Value> cells_;
  std::deque<std::string> kept_;
};

}  // namespace otium::store
