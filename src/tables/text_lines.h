#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "tables/line_splitter.h"

namespace otium::tables {

// The lines of a user's text file, with room to look ahead. Reading fails, and names the file, at a line that
// is not UTF-8 or is longer than `max_line_bytes`.
class TextLines {
 public:
  TextLines(ByteSource source, std::string file_name, LineEnds ends)
      : splitter_(std::move(source), max_line_bytes, ends), file_name_(std::move(file_name)), ends_(ends) {}
  explicit TextLines(const std::vector<std::string>& lines);

  Result<std::optional<std::string>> next();

  // The next 200 lines, or as many as make a megabyte, without using them up.
  Result<std::vector<std::string>> peek();
  void put_back(std::vector<std::string> lines);

  const std::string& file_name() const { return file_name_; }
  bool had_byte_order_mark() const { return had_byte_order_mark_; }

 private:
  Result<std::string> check(LineSplitter::Line line);

  LineSplitter splitter_;
  std::string file_name_;
  LineEnds ends_;
  std::deque<std::string> put_back_;
  bool had_byte_order_mark_ = false;
};

// The values of JSON Lines that Otium wrote itself, so of any length.
class JsonLines {
 public:
  explicit JsonLines(ByteSource source) : splitter_(std::move(source), std::string::npos) {}

  Result<std::optional<Json>> next();

 private:
  LineSplitter splitter_;
};

}  // namespace otium::tables
