#include "tables/text/csv_layout.h"

#include <algorithm>
#include <compare>
#include <map>
#include <memory>
#include <set>

#include "base/text.h"
#include "tables/text/csv_reader.h"

namespace otium::tables {
namespace {

// For a table of one column, whose cells need no quotes around a comma. It never occurs in UTF-8.
constexpr char no_separator = '\xFE';

struct CsvLayout {
  CsvStyle style;
  Row header;
  std::vector<Row> sample;  // the rows below the header, as far as the first lines reach
};

// How much a row looks like the header. Scores compare member by member, and the greater is the likelier.
struct HeaderScore {
  std::size_t fields_named = 0;
  bool as_wide_as_table = false;
  std::size_t rows_as_wide = 0;

  friend auto operator<=>(const HeaderScore&, const HeaderScore&) = default;
};

struct Candidate {
  HeaderScore score;
  CsvLayout layout;
};

// Excel's convention: a first line of "sep=;".
std::optional<char> declared_separator(std::string_view first_line) {
  if (first_line.starts_with('"')) first_line.remove_prefix(1);
  if (first_line.size() < 5 || to_lower(first_line.substr(0, 4)) != "sep=") return std::nullopt;
  return first_line[4];
}

std::vector<Row> split_sample(const std::vector<std::string>& first_lines, CsvStyle style) {
  CsvReader reader(TextLines(first_lines), style);
  std::vector<Row> rows;
  while (std::optional<Row> row = reader.next().value_or(std::nullopt)) {
    const bool is_declaration = row->number == 1 && declared_separator(first_lines.front());
    if (!is_declaration) rows.push_back(*std::move(row));
  }
  return rows;
}

Candidate best_header(std::vector<Row> rows, CsvStyle style, const std::set<std::string>& names) {
  if (rows.empty()) return {};
  std::map<std::size_t, std::size_t> rows_by_width;
  for (const Row& row : rows) ++rows_by_width[row.cells.size()];
  const auto [width, rows_as_wide] = *std::ranges::max_element(
      rows_by_width, {}, [](auto entry) { return std::pair(entry.second, entry.first); });

  std::size_t best = 0;
  HeaderScore best_score;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Row& row = rows[index];
    // A title that a spreadsheet saved is as wide as its table, but nearly empty.
    const bool is_wide = width > 1 && row.cells.size() == width && row.filled_cells() > width / 2;
    const HeaderScore score{count_named(row, names), is_wide, is_wide ? rows_as_wide : 0};
    const bool is_named = best_score.fields_named > 0;
    if (is_named ? score.fields_named > best_score.fields_named : score > best_score) {
      best = index;
      best_score = score;
    }
  }
  // Separators in a few cells do not make a table of several columns.
  if (best_score.fields_named == 0 && 2 * rows_as_wide <= rows.size() - best) return {{}, {style, rows[0]}};
  const auto header = rows.begin() + static_cast<std::ptrdiff_t>(best);
  return {best_score, {style, *header, {std::next(header), rows.end()}}};
}

bool has_padding(const Row& header) {
  return std::ranges::any_of(header.cells, [](const std::string& cell) { return cell.starts_with(' '); });
}

CsvLayout find_layout(const std::vector<std::string>& first_lines, std::span<const Field> fields) {
  if (first_lines.empty()) return {};
  const std::set<std::string> names = comparable_names(fields);
  const auto try_style = [&](CsvStyle style) {
    return best_header(split_sample(first_lines, style), style, names);
  };

  const std::optional<char> declared = declared_separator(first_lines.front());
  std::optional<Candidate> best;
  for (const char separator : declared ? std::string(1, *declared) : ",;\t|") {
    Candidate candidate = try_style({.separator = separator, .padded = true});
    if (!best || candidate.score > best->score) best = std::move(candidate);
  }
  CsvLayout layout = std::move(best->layout);
  if (layout.header.cells.size() == 1) {
    layout.style = {.separator = no_separator};
  } else {
    layout.style.padded = has_padding(try_style({.separator = layout.style.separator}).layout.header);
  }
  return layout;
}

}  // namespace

Result<Table> open_csv(TextLines lines, std::span<const Field> fields) {
  CsvLayout layout = find_layout(TRY(lines.peek()), fields);
  Table table{.info = {.name = lines.file_name(), .has_byte_order_mark = lines.had_byte_order_mark()},
              .header = std::move(layout.header),
              .sample = std::move(layout.sample)};
  // Spreadsheets separate with semicolons where the comma is the decimal mark, but so do some other programs.
  if (layout.style.separator == ';') table.usual_decimal_mark = DecimalMark::unknown;
  table.rows = rows_below(table.header.number, std::make_shared<CsvReader>(std::move(lines), layout.style));
  return table;
}

}  // namespace otium::tables
