#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "tables/bytes.h"
#include "tables/files/file_reader.h"
#include "tables/item_file.h"

// From a user's file of any format to batch lines, which are what a server takes.
namespace otium::tables {

inline constexpr std::int64_t max_items = 2'000'000;

struct ConversionOptions {
  std::string workflow;                                           // as the batch lines will name it
  std::int64_t limit = std::numeric_limits<std::int64_t>::max();  // the most items to read
  std::vector<std::string> withheld;  // columns or properties that stay out of the input
  FileReader* files = nullptr;        // without one, an item that names a file fails
};

struct ConversionSinks {
  ByteSink batch_lines;  // one for each item; that of a bad item says what is wrong with it
  ByteSink cells;        // for each item, a line with [Item::line, Item::cells], the latter as a list
};

struct ConversionReport {
  FileInfo file;
  std::string workflow;
  std::int64_t items = 0;
  std::int64_t bad_items = 0;
  std::vector<std::string> first_problems;
  std::vector<std::string> warnings;  // about rows that may not be meant as items
  std::uint64_t digest = 0;           // of the batch lines
};

// What the plan says about how to read its items.
ReadOptions read_options_for(const plan::Plan& plan);

// Reads the file to its end, and checks each item against the plan's input schema. Refuses a file that cannot
// be read, has no sound item or uses an id twice; what the sinks have got is then of no use.
Result<ConversionReport> convert_items(ItemFile file, const plan::Plan& plan,
                                       const ConversionOptions& options, const ConversionSinks& sinks);

// Writes again those of the converted `items` that are `chosen`, by position. They must have their cells.
Result<ConversionReport> select_items(const ItemSource& items, const std::vector<bool>& chosen,
                                      const ConversionReport& whole, const ConversionSinks& sinks);

// Writes items that have been converted before, with their cells, and checks nothing. Gives their number.
Result<std::int64_t> copy_items(const ItemSource& items, const ConversionSinks& sinks);

// Reads Item::equal_rows_left_out from the `otium` member of a batch line.
std::int32_t equal_rows_left_out_in(const Json& request);

// The items in batch lines that `convert_items` wrote.
ItemSource converted_items(ByteSource batch_lines);

}  // namespace otium::tables
