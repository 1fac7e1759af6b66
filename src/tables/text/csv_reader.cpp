#include "tables/text/csv_reader.h"

#include <csv.h>

#include <fmt/core.h>

namespace otium::tables {
namespace {

// When a quote turns out never to be closed, the lines that it swallowed are read again as rows of their own.
// Limiting how often that happens to many lines bounds the time that a file can take.
constexpr std::size_t long_quote_lines = 1000;
constexpr int max_rereadings = 100;
constexpr unsigned char no_quote = 0xFF;  // never occurs in UTF-8

void append_cell(void* text, std::size_t size, void* row) {
  static_cast<Row*>(row)->add_cell({static_cast<const char*>(text), size});
}

}  // namespace

CsvReader::CsvReader(TextLines lines, CsvStyle style)
    : lines_(std::move(lines)), style_(style), parser_(std::make_unique<csv_parser>()) {
  restart();
}

CsvReader::~CsvReader() { csv_free(parser_.get()); }

Result<std::optional<Row>> CsvReader::next() {
  while (std::optional<std::string> line = TRY(lines_.next())) {
    ++rows_read_;
    Row row = TRY(read_row(*line));
    row.number = rows_read_;
    if (row.filled_cells() > 0) return row;
  }
  return std::nullopt;
}

Result<Row> CsvReader::read_row(std::string_view first_line) {
  Row row;
  Parsed parsed = parse(first_line, row);
  const std::size_t open_cell = row.cells.size();
  std::vector<std::string> more_lines;
  for (std::size_t bytes = 0; parsed == Parsed::inside_quotes && bytes <= max_line_bytes;) {
    std::optional<std::string> line = TRY(lines_.next());
    if (!line) break;
    parsed = parse(*line, row);
    bytes += line->size() + sizeof(std::string);
    more_lines.push_back(*std::move(line));
  }
  if (parsed == Parsed::row) return row;

  if (more_lines.size() > long_quote_lines && ++rereadings_ > max_rereadings) {
    return fail(Fault::invalid, "invalid_table",
                fmt::format("row {} and at least {} rows before it open a quote that is not closed; put such "
                            "cells in quotes, and write each quote inside them twice",
                            rows_read_, max_rereadings));
  }
  lines_.put_back(std::move(more_lines));
  row = take_quotes_literally(first_line);
  // Many programs that write tabs quote nothing.
  if (style_.separator != '\t') row.misquoted_cell = open_cell;
  return row;
}

CsvReader::Parsed CsvReader::parse(std::string_view line, Row& row) {
  const auto feed = [&](std::string_view text) {
    return csv_parse(parser_.get(), text.data(), text.size(), append_cell, nullptr, &row);
  };
  for (line.remove_prefix(feed(line)); !line.empty(); line.remove_prefix(feed(line))) {
    if (parser_->quoted != 0) return Parsed::misquoted;
    // A quote in the middle of an unquoted cell, as in 5" nail, is only a character.
    csv_set_opts(parser_.get(), 0);
    line.remove_prefix(feed(line.substr(0, 1)));
    csv_set_opts(parser_.get(), CSV_STRICT);
  }
  feed("\n");
  return parser_->quoted != 0 ? Parsed::inside_quotes : Parsed::row;
}

Row CsvReader::take_quotes_literally(std::string_view line) {
  Row row;
  restart();
  csv_set_quote(parser_.get(), no_quote);
  parse(line, row);
  restart();
  return row;
}

void CsvReader::restart() {
  csv_free(parser_.get());
  csv_init(parser_.get(), CSV_STRICT);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(style_.separator));
  csv_set_blk_size(parser_.get(), std::size_t{64} << 10);
  if (!style_.padded) csv_set_space_func(parser_.get(), [](unsigned char) { return 0; });
}

}  // namespace otium::tables
