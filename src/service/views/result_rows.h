#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "service/context.h"

// The table of a whole job, for looking through. Inputs and results are sealed, so the store cannot search
// them: each request reads a bounded stretch of items, and the caller adds the stretches up.
namespace otium::service {

struct RowQuery {
  std::int64_t from = 0;   // an item's position, from 0
  std::int64_t limit = 0;  // the stretch ends with the item that gives this many rows; 0 only counts
  std::string search;      // that some cell contains, in any letter case
  std::vector<std::pair<std::string, std::string>> where;  // columns, and the texts that they must have
};

struct RowStretch {
  struct Column {
    enum class Kind : std::uint8_t { id, input, answer, status, error };
    std::string name;
    Kind kind = Kind::id;
    std::map<std::string, std::int64_t, std::less<>> counts;  // of each text in the rows that match
    bool has_labels = true;  // false, with no counts, when its texts are too many or too long
  };
  struct Row {
    std::int64_t item = 0;
    Id run = 0;
    Json::Object cells;  // the filled ones by column, each as the start of its text
  };

  std::int64_t items = 0;            // of the job
  bool is_running = false;           // one of its run sets has not ended
  std::optional<Id> set_run;         // the latest that has ended; only in the first stretch
  std::optional<std::int64_t> next;  // where the next stretch begins
  std::int64_t matched = 0;          // rows
  std::vector<Column> columns;       // an answer that no matching row has may be left out
  std::vector<Row> rows;
};

// The rows and the columns' names are those of `export_table` with `is_whole` and `has_all_inputs`.
Result<RowStretch> read_rows(const Context& context, Id account, Id run_set, const RowQuery& query);

}  // namespace otium::service
