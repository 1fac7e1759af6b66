#pragma once

#include "tables/item_file.h"
#include "tables/text_lines.h"

namespace otium::tables {

// Judges by the first line that is not blank, and uses up none.
Result<bool> looks_like_json(TextLines& lines);

// Each line is an input, or a workflow's batch line with the input inside it.
Result<ItemFile> open_json_lines(TextLines lines, const ReadOptions& options);

// Whether a file that begins so is one array of objects, and not JSON Lines.
bool starts_json_array(std::string_view start, const ReadOptions& options);
ItemFile open_json_array(ByteSource source, const std::string& file_name, const ReadOptions& options);

}  // namespace otium::tables
