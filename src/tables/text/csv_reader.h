#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "tables/row.h"
#include "tables/text_lines.h"

struct csv_parser;

namespace otium::tables {

struct CsvStyle {
  char separator = ',';
  bool padded = false;  // spaces follow the separators, so spaces around an unquoted cell mean nothing
};

// Splits lines into rows of cells. A quote that is left open spoils only the line that it is on.
class CsvReader {
 public:
  CsvReader(TextLines lines, CsvStyle style);
  ~CsvReader();

  // The next row that is not empty.
  Result<std::optional<Row>> next();

 private:
  enum class Parsed : std::uint8_t { row, inside_quotes, misquoted };

  Result<Row> read_row(std::string_view first_line);
  Parsed parse(std::string_view line, Row& row);
  Row take_quotes_literally(std::string_view line);
  void restart();

  TextLines lines_;
  CsvStyle style_;
  std::unique_ptr<csv_parser> parser_;
  std::int64_t rows_read_ = 0;
  int rereadings_ = 0;
};

}  // namespace otium::tables
