#include "tables/workbook/workbook_table.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "tables/workbook/sheet_reader.h"

namespace otium::tables {
namespace {

constexpr std::size_t first_sheet_rows = 200;
constexpr std::size_t first_sheet_bytes = std::size_t{1} << 20;
constexpr std::size_t most_sheets_tried = 256;

// What the first rows of a sheet show.
struct SheetStart {
  const Workbook::Sheet* sheet = nullptr;
  std::size_t fields_named = 0;
  Row header;  // without cells when the sheet is empty
  std::vector<Row> sample;
};

Result<std::vector<Row>> read_first_rows(SheetReader& reader) {
  std::vector<Row> rows;
  for (std::size_t bytes = 0; rows.size() < first_sheet_rows && bytes < first_sheet_bytes;) {
    std::optional<Row> row = TRY(reader.next());
    if (!row) break;
    for (const std::string& cell : row->cells) bytes += sizeof(std::string) + cell.size();
    rows.push_back(*std::move(row));
  }
  return rows;
}

// The header is the first row that names the most fields. Where none names any, it is the first that is no
// title, which is nearly empty.
Result<SheetStart> read_start(const std::shared_ptr<Workbook>& workbook, const Workbook::Sheet& sheet,
                              const std::set<std::string>& names) {
  SheetReader reader(workbook, sheet);
  const std::vector<Row> rows = TRY(read_first_rows(reader));
  if (rows.empty()) return SheetStart{&sheet};
  const auto named_by = [&](const Row& row) { return count_named(row, names); };
  auto header = std::ranges::max_element(rows, {}, named_by);
  if (named_by(*header) == 0) {
    const std::size_t fullest = std::ranges::max(rows, {}, &Row::filled_cells).filled_cells();
    header = std::ranges::find_if(rows, [&](const Row& row) { return row.filled_cells() > fullest / 2; });
  }
  return SheetStart{&sheet, named_by(*header), *header, {std::next(header), rows.end()}};
}

std::string list_names(const std::vector<const Workbook::Sheet*>& sheets) {
  std::vector<std::string> names;
  names.reserve(sheets.size());
  for (const Workbook::Sheet* sheet : sheets) names.push_back('"' + sheet->name + '"');
  return excerpt(fmt::format("{}", fmt::join(names, ", ")));
}

Result<std::vector<const Workbook::Sheet*>> find_candidates(const Workbook& workbook,
                                                            const std::string& name) {
  std::vector<const Workbook::Sheet*> all;
  std::vector<const Workbook::Sheet*> wanted;
  for (const Workbook::Sheet& sheet : workbook.sheets) {
    all.push_back(&sheet);
    if (name.empty() ? !sheet.is_hidden : to_lower(trim(sheet.name)) == to_lower(trim(name)))
      wanted.push_back(&sheet);
  }
  if (!wanted.empty() && wanted.size() <= most_sheets_tried) return wanted;
  return workbook.archive->refuse(
      fmt::format("{}; it has {}", name.empty() ? "needs --sheet" : fmt::format("has no sheet \"{}\"", name),
                  list_names(all)));
}

Result<SheetStart> choose_sheet(const std::shared_ptr<Workbook>& workbook, const ReadOptions& options) {
  const std::set<std::string> names = comparable_names(fields_to_find(options));
  const auto fit = [](const SheetStart& start) {
    return std::pair(start.fields_named, !start.sample.empty());
  };
  std::optional<SheetStart> best;
  std::vector<const Workbook::Sheet*> as_good;
  const std::vector<const Workbook::Sheet*> candidates = TRY(find_candidates(*workbook, options.sheet));
  for (const Workbook::Sheet* sheet : candidates) {
    SheetStart start = TRY(read_start(workbook, *sheet, names));
    if (best && fit(start) < fit(*best)) continue;
    if (!best || fit(start) > fit(*best)) {
      as_good.clear();
      best = std::move(start);
    }
    as_good.push_back(sheet);
  }
  const bool has_fitting_rows = (best->fields_named > 0 || names.empty()) && !best->sample.empty();
  if (as_good.size() == 1 || !has_fitting_rows) return *std::move(best);
  return workbook->archive->refuse(
      fmt::format("has several sheets that fit, {}; name one with --sheet", list_names(as_good)));
}

}  // namespace

Result<Table> open_workbook(const ByteSource& source, const std::string& file_name,
                            const ReadOptions& options) {
  const std::shared_ptr<Workbook> workbook = TRY(Workbook::open(source, file_name));
  SheetStart start = TRY(choose_sheet(workbook, options));
  const std::int64_t header_row = start.header.number;
  SheetSurvey survey = TRY(survey_sheet(*workbook, *start.sheet, header_row));
  // Its user has Excel, which needs the mark to read a CSV file of results.
  Table table{.info = {.name = file_name, .has_byte_order_mark = true},
              .header = std::move(start.header),
              .least_width = survey.width,
              .sample = std::move(start.sample)};
  if (workbook->sheets.size() > 1 && options.sheet.empty())
    table.info.notes.push_back(fmt::format("the sheet is \"{}\"", start.sheet->name));
  if (survey.hidden_rows > 0)
    table.info.notes.push_back(
        fmt::format("hidden rows are read like the others, and it has {}", survey.hidden_rows));
  table.rows =
      rows_below(header_row, std::make_shared<SheetReader>(workbook, *start.sheet, std::move(survey.merged)));
  return table;
}

}  // namespace otium::tables
