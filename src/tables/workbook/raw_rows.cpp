#include "tables/workbook/raw_rows.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "tables/line_splitter.h"
#include "tables/row.h"

namespace otium::tables {
namespace {

struct CellPlace {
  std::size_t column = 0;  // from 0
  std::int64_t row = 0;    // from 1
};

// Reads a reference such as AB12.
std::optional<CellPlace> parse_place(std::string_view reference) {
  const std::size_t letters = reference.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  if (letters == 0 || letters > 3) return std::nullopt;
  std::size_t column = 0;
  for (const char letter : reference.substr(0, letters))
    column = column * 26 + static_cast<std::size_t>(letter - 'A' + 1);
  return CellPlace{column - 1, parse_integer(reference.substr(letters)).value_or(0)};
}

}  // namespace

// A row or a cell that does not say where it is follows the one before.
void RawRows::open(std::string_view element, Attributes attributes) {
  if (element == "c") {
    const std::size_t column = parse_place(attributes["r"]).value_or(CellPlace{next_column_}).column;
    if (column < next_column_ || column >= max_table_columns) problem_ = "a cell is out of its place";
    next_column_ = column + 1;
    cell_ = {column, std::string(attributes["t"].substr(0, 16)),
             static_cast<std::size_t>(parse_integer(attributes["s"]).value_or(0))};
  } else if (cell_) {
    cell_->has_formula |= element == "f";
    cell_->has_value |= element == "v";
    text_.open(element);
  } else if (element == "row") {
    const std::int64_t number = parse_integer(attributes["r"]).value_or(row_.number + 1);
    if (number <= row_.number || number > max_sheet_rows) problem_ = "a row is out of its place";
    row_ = {std::min(number, max_sheet_rows), attributes.is_set("hidden")};
    next_column_ = row_bytes_ = 0;
  } else if (element == "mergeCell") {
    const std::string_view range = attributes["ref"];
    const std::optional<CellPlace> first = parse_place(range.substr(0, range.find(':')));
    const std::optional<CellPlace> last = parse_place(range.substr(range.find(':') + 1));
    if (first && last && last->row > first->row) merged_.push_back({first->row, last->row, first->column});
    if (std::ssize(merged_) > 4 * max_sheet_rows) problem_ = "it merges too many cells";
  }
}

void RawRows::add_text(std::string_view text) {
  if (cell_) text_.add_text(text);
}

void RawRows::close(std::string_view element) {
  text_.close(element);
  if (element == "c" && cell_) {
    cell_->content = text_.take();
    row_bytes_ += cell_->content.size();
    if (row_bytes_ > max_line_bytes)
      problem_ = fmt::format("row {} is larger than {}", row_.number, format_bytes(max_line_bytes));
    if (!cell_->content.empty() || cell_->has_formula) row_.cells.push_back(*std::move(cell_));
    cell_.reset();
  } else if (element == "row" && !row_.cells.empty()) {
    finished_.push_back(std::exchange(row_, {row_.number}));
  }
}

Result<std::optional<RawRow>> RawRows::next() {
  while (finished_.empty() && TRY(reader_.read_piece())) {
    if (!problem_.empty()) return workbook_.archive->damaged(problem_);
  }
  if (finished_.empty()) return std::nullopt;
  RawRow row = std::move(finished_.front());
  finished_.pop_front();
  return row;
}

}  // namespace otium::tables
