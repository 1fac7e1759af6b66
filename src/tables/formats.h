#pragma once

#include <string>
#include <string_view>

#include "tables/item_file.h"
#include "tables/writing/results.h"

namespace otium::tables {

// Reads as much of a file as it needs to understand it. The items then come from `source`. People name files
// carelessly, so the content decides the format.
Result<ItemFile> open_items(ByteSource source, const std::string& file_name, const ReadOptions& options);

// A kind of file for results.
struct OutputFormat {
  std::string_view extension;  // in lower case, with its dot
  Result<> (*write)(const Results& results, const ByteSink& sink);

  // Refuses, before anything is spent, what `write` could not do for these items, or for any. It and its
  // arguments may be null.
  Result<> (*check)(Spool* items, const plan::Plan* plan) = nullptr;
  bool is_table = true;  // false for JSON, which is one only when it is flat
  bool has_place_for_set_steps = false;
};

// Goes by the extension. A file with any other name is written as JSON Lines.
const OutputFormat& output_format_of(std::string_view file_name);

}  // namespace otium::tables
