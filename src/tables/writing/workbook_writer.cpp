#include "tables/writing/workbook_writer.h"

#include <xlsxwriter.h>

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "base/decimal.h"
#include "plan/logic.h"
#include "tables/row.h"
#include "tables/workbook/number_format.h"
#include "tables/workbook/raw_rows.h"
#include "tables/writing/row_status.h"

namespace otium::tables {
namespace {

constexpr std::size_t max_cell_characters = 32'767;
constexpr std::size_t most_written_formats = 200;  // about as many as Excel takes
constexpr double written_column_width = 22;

struct CellContent {
  std::string escaped;
  bool is_cut = false;
};

// What a workbook stores for a text, as far as a cell holds it. Excel counts UTF-16, and reads _x000D_ as an
// escape, so a text that looks like one is escaped itself.
CellContent content_for(std::string_view text) {
  CellContent content;
  std::size_t characters = 0;
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const std::string_view character = text.substr(0, first < 0xC0   ? 1
                                                      : first < 0xE0 ? 2
                                                      : first < 0xF0 ? 3
                                                                     : 4);
    const bool looks_escaped = text.starts_with("_x") && text.size() > 6 && text[6] == '_';
    std::string escape;
    if (looks_escaped || (first < ' ' && first != '\n' && first != '\t'))
      escape = fmt::format("_x{:04X}_", first);
    if (character == "\uFFFE" || character == "\uFFFF")
      escape = character == "\uFFFE" ? "_xFFFE_" : "_xFFFF_";
    characters += std::max<std::size_t>(escape.size(), character.size() == 4 ? 2 : 1);
    content.is_cut = characters > max_cell_characters;
    if (content.is_cut) break;
    content.escaped += escape.empty() ? character : std::string_view(escape);
    text.remove_prefix(character.size());
  }
  return content;
}

// Excel shows 15 digits, so a longer whole number, such as an id, stays text. So does a fraction that a
// double cannot hold.
bool fits_number_cell(const Cell& cell) {
  const std::optional<Decimal> number = Decimal::parse(cell.value.digits());
  if (!number || !cell.format.empty()) return number.has_value();
  const bool is_a_double = Json(cell.value.real()).digits() == cell.value.digits();
  return std::abs(number->exponent) < 290 &&
         (number->digits.size() <= 15 || (is_a_double && !number->is_integer()));
}

class WorkbookWriter {
 public:
  WorkbookWriter(const std::string& path, std::string scratch_folder)
      : scratch_folder_(std::move(scratch_folder)) {
    lxw_workbook_options options{.constant_memory = LXW_TRUE, .tmpdir = scratch_folder_.data()};
    workbook_.reset(workbook_new_opt(path.c_str(), &options));
    ensure(workbook_ != nullptr, "a workbook can be made in memory");
    bold_ = workbook_add_format(workbook_.get());
    format_set_bold(bold_);
  }

  Result<> begin_sheet(std::string name, std::vector<std::string> header) {
    if (header.size() > max_table_columns)
      return refuse("the results have more columns than a sheet can; write .csv");
    name_ = std::move(name);
    header_ = std::move(header);
    sheets_of_name_ = 0;
    return add_sheet();
  }

  // The last cell is the row's error.
  Result<> add_row(std::vector<Cell> cells) {
    if (row_ == max_sheet_rows) TRY(add_sheet());
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const bool is_cut = TRY(write_cell(static_cast<lxw_col_t>(column), cells[column]));
      if (!is_cut) continue;
      const std::string before = cells.back().text();
      cells.back().value = fmt::format("{}{}{} is cut at Excel's limit; .csv or JSON Lines has all of it",
                                       before, before.empty() ? "" : "; ", header_[column]);
    }
    ++row_;
    return {};
  }

  Result<> close() { return check(workbook_close(workbook_.release())); }

 private:
  static Failure refuse(std::string_view why) {
    return fail(Fault::invalid, "file_error", fmt::format("cannot write the workbook: {}", why));
  }
  static Result<> check(lxw_error error) {
    return error == LXW_NO_ERROR ? Result<>() : refuse(lxw_strerror(error));
  }

  Result<> add_sheet() {
    const std::string name = ++sheets_of_name_ == 1 ? name_ : fmt::format("{} {}", name_, sheets_of_name_);
    sheet_ = workbook_add_worksheet(workbook_.get(), name.c_str());
    if (sheet_ == nullptr) return refuse("no temporary file can be made in " + scratch_folder_);
    worksheet_freeze_panes(sheet_, 1, 0);
    TRY(check(worksheet_set_column(sheet_, 0, static_cast<lxw_col_t>(header_.size() - 1),
                                   written_column_width, nullptr)));
    for (std::size_t column = 0; column < header_.size(); ++column) {
      TRY(check(worksheet_write_string(sheet_, 0, static_cast<lxw_col_t>(column),
                                       content_for(header_[column]).escaped.c_str(), bold_)));
    }
    row_ = 1;
    return {};
  }

  // Gives whether its text had to be cut.
  Result<bool> write_cell(lxw_col_t column, const Cell& cell) {
    if (cell.value.is_bool()) {
      TRY(check(worksheet_write_boolean(sheet_, row_, column, cell.value.is_true() ? 1 : 0, nullptr)));
      return false;
    }
    if (const std::optional<lxw_format*> format =
            fits_number_cell(cell) ? format_for(cell.format) : std::nullopt) {
      TRY(check(worksheet_write_number(sheet_, row_, column, cell.value.real().value_or(0), *format)));
      return false;
    }
    const CellContent content = content_for(cell.text());
    if (!content.escaped.empty())
      TRY(check(worksheet_write_string(sheet_, row_, column, content.escaped.c_str(), nullptr)));
    return content.is_cut;
  }

  // Null for no format. Nullopt when the workbook cannot have it, and the cell must be text to look the same.
  std::optional<lxw_format*> format_for(const std::string& code) {
    if (code.empty() || code == general_format) return nullptr;
    if (const auto known = formats_.find(code); known != formats_.end()) return known->second;
    if (formats_.size() == most_written_formats || code.size() >= LXW_FORMAT_FIELD_LEN) return std::nullopt;
    lxw_format* format = workbook_add_format(workbook_.get());
    format_set_num_format(format, code.c_str());
    return formats_[code] = format;
  }

  std::string scratch_folder_;
  // Closing it is also the only way to close its temporary files.
  std::unique_ptr<lxw_workbook, lxw_error (*)(lxw_workbook*)> workbook_{nullptr, workbook_close};
  lxw_format* bold_ = nullptr;
  std::map<std::string, lxw_format*> formats_;
  std::string name_;
  std::vector<std::string> header_;
  int sheets_of_name_ = 0;
  lxw_worksheet* sheet_ = nullptr;
  lxw_row_t row_ = 0;
};

// A row for each set step, or for each of its groups or elements.
Result<> write_set_sheet(WorkbookWriter& writer, const Json& line, const plan::Plan* plan) {
  TRY(writer.begin_sheet("set", {"step", "key", "count", "output", "status", "error"}));
  for (const auto& member : line["nodes"].members()) {
    const auto& [key, node] = member;
    const std::optional<int> index = plan ? plan->find_step(key) : std::nullopt;
    const plan::Step* step = index ? &plan->steps[static_cast<std::size_t>(*index)] : nullptr;
    const bool is_grouped = step && step->logic->list && step->logic->list->group_by;
    const auto add_row = [&](const Json& group, const Json& count, const Json& output) {
      return writer.add_row({{member.first},
                             {group},
                             {count},
                             {output},
                             {member.second["status"]},
                             {explain_step(member.first, member.second)}});
    };
    const Json::Array& parts = node["body"].elements();
    if (parts.empty() || !(is_grouped || (step && step->gives_list()))) {
      TRY(add_row({}, {}, node["body"]));
      continue;
    }
    for (std::size_t at = 0; at < parts.size(); ++at)
      TRY(is_grouped ? add_row(parts[at]["key"], parts[at]["count"], parts[at]["output"])
                     : add_row(at, {}, parts[at]));
  }
  return {};
}

}  // namespace

Result<> check_workbook_limits(Spool* items, const plan::Plan* plan) {
  if (!items) return {};
  const FileInfo& file = items->report.file;
  const auto refuse = [&](std::string_view why) {
    return fail(Fault::too_large, "table_too_large",
                fmt::format("{} {}; write .csv, .parquet or JSON Lines instead", file.name, why));
  };
  if (items->report.items >= max_sheet_rows)
    return refuse("has more items than the 1,048,575 that a sheet can hold");
  if (plan && plan->result && !plan->result->columns.empty()) return {};  // its own columns are not written
  if (file.columns.size() + 4 > max_table_columns)
    return refuse("leaves no room for results in a sheet's 16,384 columns");
  return items->for_each([&](const Item& item) -> Result<> {
    for (std::size_t column = 0; column < item.cells.elements().size(); ++column) {
      const std::string text = text_of_cell(item, column);
      if (text.size() * 7 <= max_cell_characters || !content_for(text).is_cut) continue;
      return refuse(
          fmt::format("has more than the 32,767 characters that a cell can hold in {} {}, column \"{}\"",
                      file.unit, item.line, file.columns[column]));
    }
    return {};
  });
}

Result<> write_workbook(const Results& results, const ByteSink& sink) {
  const ResultTable table = TRY(lay_out(results, results.file().columns, /*with_set_line=*/false));
  std::vector<std::string> header;
  for (const ResultTable::Column& column : table.columns()) header.push_back(column.name);
  File written = TRY(File::temporary());
  WorkbookWriter writer(written.path_while_open(), temporary_folder());
  TRY(writer.begin_sheet("results", std::move(header)));
  TRY(visit_results(results, [&](const ItemResult& result) {
    if (result.is_of_set) return write_set_sheet(writer, result.line, results.plan);
    return table.visit_rows(result,
                            [&](std::vector<Cell> cells) { return writer.add_row(std::move(cells)); });
  }));
  TRY(writer.close());
  return written.copy_to(sink);
}

}  // namespace otium::tables
