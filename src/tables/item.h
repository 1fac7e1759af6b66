#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/json.h"
#include "base/result.h"

namespace otium::tables {

// One row of input, from whatever kind of file.
struct Item {
  std::string custom_id;
  Json input;             // as far as it could be read
  std::string problem;    // when not empty, the item fails for this reason, alone and free
  std::int64_t line = 0;  // its line or row, as an editor or a spreadsheet numbers it
  Json cells;  // the user's own: a list of packed Cells, or from a JSON file its object as it was written
  bool is_numbered = false;  // the file gave it no id, so `custom_id` is only its position
  // Of a numbered item in a sample: how many equal rows were left out since the last equal one that was
  // taken.
  std::int32_t equal_rows_left_out = 0;
};

// Each call gives the next item, and nullopt after the last. A bad row is an item with a `problem`. An error
// means that the source as a whole cannot be used, the items that it has given included.
using ItemSource = std::function<Result<std::optional<Item>>()>;

}  // namespace otium::tables
