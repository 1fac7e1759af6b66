#include "tables/writing/text_writers.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/decimal.h"
#include "base/text.h"
#include "tables/line_splitter.h"

namespace otium::tables {
namespace {

bool looks_like_formula(std::string_view text) {
  return text.find_first_of("\t\r") == 0 || trim(text).find_first_of("=+-@") == 0;
}

void append_exactly(std::string& row, std::string_view cell) {
  // Any separator gets quotes, since the spreadsheet that opens the file may split on another than ours.
  const auto needs_quotes = [](char letter) {
    return letter == ',' || letter == ';' || letter == '\t' || letter == '"' || letter == '\r' ||
           letter == '\n';
  };
  if (std::ranges::none_of(cell, needs_quotes) && trim(cell).size() == cell.size()) {
    row += cell;
    return;
  }
  const std::size_t start = row.size();
  row.resize(start + csv_write(nullptr, 0, cell.data(), cell.size()));
  csv_write(&row[start], row.size() - start, cell.data(), cell.size());
}

void append_cell(std::string& row, const Cell& cell, bool is_own, const WriteOptions& options) {
  // A workbook's number may be shown as -5% or -$3, which is no formula.
  const bool is_plain_amount =
      !cell.format.empty() && cell.shown.find_first_not_of("-0123456789.,% $") == std::string::npos;
  if (options.keeps_text || is_plain_amount) return append_exactly(row, cell.text());
  if (!cell.format.empty()) return append_input_cell(row, cell.shown);
  is_own&& cell.value.is_string() ? append_input_cell(row, cell.value.text())
                                  : append_value_cell(row, cell.value);
}

Result<> write_separated(const Results& results, char separator, const ByteSink& sink) {
  const FileInfo file = results.file();
  const ResultTable table =
      TRY(lay_out(results, file.is_json_lines ? std::vector<std::string>() : file.columns));
  const auto write_row = [&](const std::vector<Cell>& cells) {
    std::string row;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      if (at > 0) row += separator;
      append_cell(row, cells[at], table.columns()[at].own.has_value(), results.options);
    }
    return sink(row += "\r\n");
  };
  // Excel needs the mark to read UTF-8, and writes it itself; other programs trip over it.
  if (file.has_byte_order_mark) TRY(sink(byte_order_mark));
  std::vector<Cell> header;
  for (const ResultTable::Column& column : table.columns()) header.push_back({column.name});
  TRY(write_row(header));
  return visit_results(results,
                       [&](const ItemResult& result) { return table.visit_rows(result, write_row); });
}

// Gives each row as the text of a JSON object.
Result<> visit_flat_rows(const Results& results, const std::function<Result<>(std::string)>& visit) {
  const ResultTable table = TRY(lay_out(results, results.file().columns));
  const std::vector<std::string> names = distinct_names(table.columns());
  const auto visit_row = [&](std::vector<Cell> cells) {
    Json::Object row;
    for (std::size_t at = 0; at < cells.size(); ++at)
      row.emplace_back(names[at], plain_value(std::move(cells[at])));
    return visit(Json(std::move(row)).dump());
  };
  return visit_results(results,
                       [&](const ItemResult& result) { return table.visit_rows(result, visit_row); });
}

}  // namespace

Result<> write_json_lines(const Results& results, const ByteSink& sink) {
  if (results.options.is_flat)
    return visit_flat_rows(results, [&](std::string row) { return sink(row += '\n'); });
  LineSplitter lines(TRY(results.output_lines.source_from_start()), std::string::npos);
  while (const std::optional<LineSplitter::Line> line = TRY(lines.next())) {
    TRY(sink(std::string(line->text) + '\n'));
  }
  return {};
}

Result<> write_json(const Results& results, const ByteSink& sink) {
  if (!results.options.is_flat) return write_json_lines(results, sink);
  std::string_view before = "\n";
  TRY(sink("["));
  TRY(visit_flat_rows(results, [&](const std::string& row) {
    return sink(std::string(std::exchange(before, ",\n")) + row);
  }));
  return sink("\n]\n");
}

Result<> write_csv(const Results& results, const ByteSink& sink) {
  return write_separated(results, ',', sink);
}

Result<> write_tsv(const Results& results, const ByteSink& sink) {
  return write_separated(results, '\t', sink);
}

void append_input_cell(std::string& row, std::string_view cell) {
  if (cell.starts_with('-') && Decimal::parse(cell)) {
    row += cell;
  } else {
    append_text_cell(row, cell);
  }
}

void append_value_cell(std::string& row, const Json& value) {
  if (value.is_number()) {
    row += value.digits();
  } else if (!value.is_null()) {
    append_text_cell(row, value.is_string() ? value.text() : value.dump());
  }
}

void append_text_cell(std::string& row, std::string_view text) {
  // A spreadsheet shows what follows an apostrophe and does not calculate it.
  looks_like_formula(text) ? append_exactly(row, fmt::format("'{}", text)) : append_exactly(row, text);
}

}  // namespace otium::tables
