#include "tables/workbook/sheet_reader.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <utility>

#include <fmt/core.h>
#include <re2/re2.h>

#include "tables/line_splitter.h"
#include "tables/workbook/number_format.h"

namespace otium::tables {
namespace {

constexpr double days_from_1900_to_1904 = 1462;

std::optional<std::size_t> find_shared_string(const Workbook& workbook, const RawCell& cell) {
  const std::int64_t index = parse_integer(trim(cell.content)).value_or(-1);
  if (cell.type != "s" || index < 0 || std::cmp_greater_equal(index, workbook.strings.size()))
    return std::nullopt;
  return index;
}

std::optional<double> parse_stored_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && std::isfinite(number) ? std::optional(number)
                                                                            : std::nullopt;
}

// A strict workbook stores a date as ISO 8601 text, and not as a count of days.
std::optional<double> parse_stored_date(const std::string& text) {
  using namespace std::chrono;
  static const RE2 date(R"((\d{4})-(\d\d)-(\d\d).*)");
  static const RE2 time(R"((?:^|T)(\d\d):(\d\d):(\d\d(?:\.\d{1,9})?))");
  std::array<int, 5> parts{};
  auto& [years, months, day_of_month, hour, minute] = parts;
  double second = 0;
  const bool has_date = RE2::FullMatch(text, date, &years, &months, &day_of_month);
  if (!RE2::PartialMatch(text, time, &hour, &minute, &second) && !has_date) return std::nullopt;
  const year_month_day day = year(years) / months / day_of_month;
  if (has_date && (!day.ok() || day < 1900y / March / 1)) return std::nullopt;
  const auto whole_days = has_date ? (sys_days(day) - sys_days(1899y / December / 30)).count() : 0;
  return static_cast<double>(whole_days) + (hour * 3600 + minute * 60 + second) / 86'400;
}

StoredCell unreadable(std::string text, std::string problem) {
  return {{std::move(text)}, std::move(problem)};
}

StoredCell read_stored_number(const Workbook& workbook, const RawCell& raw) {
  const bool is_iso = raw.type == "d";
  std::string format(raw.style < workbook.formats.size() ? workbook.formats[raw.style] : general_format);
  if (is_iso && !shows_date_or_time(format)) format = built_in_format(22).value();
  std::optional<double> number =
      is_iso ? parse_stored_date(raw.content) : parse_stored_number(trim(raw.content));
  if (!number) return unreadable(raw.content, "is stored as a number or a date, but holds neither");
  if (format.empty())
    return unreadable(raw.content, "has a number format that is not known; give it another");
  if (workbook.counts_from_1904 && !is_iso && shows_date(format)) *number += days_from_1900_to_1904;
  if (std::optional<std::string> shown = show_number(*number, format))
    return {{*number, std::move(format), *std::move(shown)}};
  std::string problem =
      fmt::format("cannot be shown in its number format, {}; give it another", excerpt(format, 40));
  std::string plain = spell_plainly(*number, format);
  return {{*number, std::move(format), std::move(plain)}, std::move(problem)};
}

// Where a program could not calculate a formula, it leaves the value out or stores 0 for it.
bool lacks_calculation(const Workbook& workbook, const RawCell& raw) {
  const bool is_empty_text = raw.type == "str" && raw.has_value;
  return raw.has_formula &&
         (raw.content.empty() ? !is_empty_text : workbook.awaits_calculation && raw.content == "0");
}

Result<StoredCell> read_sheet_cell(const Workbook& workbook, const RawCell& raw) {
  if (lacks_calculation(workbook, raw))
    return unreadable("#CALC!",
                      "has a formula that was never calculated; open the workbook in Excel, and save it");
  if (raw.type == "e") return unreadable(raw.content, "shows the error " + excerpt(raw.content, 40));
  if (raw.type == "str" || raw.type == "inlineStr") return StoredCell{{raw.content}};
  if (raw.type == "b") {
    const bool is_true = raw.content == "1" || raw.content == "true";
    return StoredCell{{is_true, std::string(general_format), is_true ? "TRUE" : "FALSE"}};
  }
  if (raw.type != "s") return read_stored_number(workbook, raw);
  const std::optional<std::size_t> index = find_shared_string(workbook, raw);
  if (!index) return unreadable("#REF!", "refers to a text that the workbook does not have");
  std::string text = TRY(workbook.strings.text_of(*index));
  return StoredCell{{std::move(text)}};
}

std::size_t bytes_of_cell(const Workbook& workbook, const RawCell& cell) {
  const std::optional<std::size_t> index = find_shared_string(workbook, cell);
  return index ? workbook.strings.bytes_of(*index) : cell.content.size();
}

}  // namespace

Result<SheetSurvey> survey_sheet(const Workbook& workbook, const Workbook::Sheet& sheet,
                                 std::int64_t header_row) {
  constexpr std::size_t bytes_of_empty_cell = 3;
  SheetSurvey survey;
  RawRows rows(workbook, sheet);
  std::uint64_t bytes = 0;
  std::uint64_t count = 0;
  while (const std::optional<RawRow> row = TRY(rows.next())) {
    if (row->number < header_row) continue;
    for (const RawCell& cell : row->cells) {
      bytes += bytes_of_cell(workbook, cell);
      if (bytes_of_cell(workbook, cell) > 0) survey.width = std::max(survey.width, cell.column + 1);
    }
    survey.hidden_rows += row->is_hidden ? 1 : 0;
    if (bytes + ++count * survey.width * bytes_of_empty_cell <= max_expanded_bytes) continue;
    return workbook.archive->refuse(fmt::format("holds more than the limit of {} in its cells; split it",
                                                format_bytes(max_expanded_bytes)));
  }
  survey.merged = std::move(rows.merged());
  std::ranges::sort(survey.merged, {}, &MergedCells::first_row);
  return survey;
}

void SheetReader::fill_merged_cells(RawRow& row) {
  const auto place_of = [&](std::size_t column) {
    return std::ranges::lower_bound(row.cells, column, {}, &RawCell::column);
  };
  std::erase_if(reaching_down_, [&](const auto& entry) { return entry.second.first < row.number; });
  for (const auto& [column, above] : reaching_down_) {
    const auto place = place_of(column);
    if (place == row.cells.end() || place->column != column) row.cells.insert(place, above.second);
  }
  for (; next_merged_ < merged_.size() && merged_[next_merged_].first_row <= row.number; ++next_merged_) {
    const auto [first_row, last_row, column] = merged_[next_merged_];
    const auto place = place_of(column);
    if (first_row == row.number && place != row.cells.end() && place->column == column)
      reaching_down_[column] = {last_row, *place};
  }
}

Result<std::optional<Row>> SheetReader::next() {
  while (std::optional<RawRow> raw = TRY(rows_.next())) {
    fill_merged_cells(*raw);
    Row row{.number = raw->number};
    std::size_t bytes = 0;
    for (const RawCell& cell : raw->cells) {
      if ((bytes += bytes_of_cell(*workbook_, cell)) > max_line_bytes)
        return workbook_->archive->refuse(
            fmt::format("has more than the limit of {} in row {}", format_bytes(max_line_bytes), row.number));
      StoredCell stored = TRY(read_sheet_cell(*workbook_, cell));
      row.cells.resize(cell.column);
      row.cells.push_back(stored.cell.text());
      if (!stored.cell.value.is_string() || !stored.problem.empty())
        row.stored.emplace(cell.column, std::move(stored));
    }
    if (row.filled_cells() > 0) return row;
  }
  return std::nullopt;
}

}  // namespace otium::tables
