#pragma once

#include <optional>
#include <string>

#include "tables/bytes.h"

namespace otium::tables {

// Cuts a JSON array into the texts of its elements, holding one at a time. It does not parse them, so that a
// bad element can fail alone.
class JsonArraySplitter {
 public:
  // `source` begins with the array, or with a byte-order mark or white space before it.
  JsonArraySplitter(ByteSource source, std::string file_name)
      : source_(std::move(source)), file_name_(std::move(file_name)) {}

  Result<std::optional<std::string>> next();

 private:
  Result<std::optional<char>> next_byte();
  Result<> require_end();
  Failure refuse(std::string_view why) const;

  ByteSource source_;
  std::string file_name_;
  std::string piece_;
  std::size_t at_ = 0;
  bool is_open_ = false;
  bool is_closed_ = false;
};

// Replaces the bare NaN that Python writes for a missing number with null.
std::string without_nan(std::string_view json);

}  // namespace otium::tables
