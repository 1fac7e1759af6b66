#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/json.h"
#include "tables/file.h"
#include "tables/item.h"
#include "tables/spellings.h"

namespace otium::tables {

struct ReadOptions {
  Json input_schema;  // with its references inlined; null when there is none
  // Without a schema, the properties that the workflow reads. They help to find the header.
  std::vector<std::string> expected_columns;
  std::string id_column;       // empty: `custom_id` if there is one, and else the item's number
  Conventions conventions;     // what is unknown is judged by the first rows
  std::string sheet;           // of a workbook; empty: the one whose header fits
  bool reads_parquet = false;  // that takes another program, which a server never runs
};

// What the start of a file showed about it.
struct FileInfo {
  std::string name;                      // for messages
  std::string unit = "line";             // what `Item::line` counts
  std::vector<std::string> columns;      // the names of `Item::cells`
  std::optional<std::size_t> id_column;  // where `custom_id` stood among them; it is not one of them
  bool has_byte_order_mark = false;
  bool is_json_lines = false;      // then CSV and TSV leave its columns out, as they always have
  std::shared_ptr<File> parquet;   // a copy of the file, if it is that
  Json::Object matches;            // for each property of the input, the name of its column or null
  std::vector<std::string> notes;  // what was assumed about the file, for its user to see
};

// A file of items that is open for reading.
struct ItemFile {
  FileInfo info;
  ItemSource items;
};

}  // namespace otium::tables
