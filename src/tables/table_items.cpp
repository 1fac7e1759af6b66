#include "tables/table_items.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "tables/workbook/number_format.h"

namespace otium::tables {
namespace {

// The names in a table's header.
class Header {
 public:
  Header(const Row& row, std::size_t least_width, std::string file_name)
      : file_name_(std::move(file_name)), row_(row.number) {
    for (const std::string& cell : row.cells) names_.emplace_back(trim(cell));
    while (!names_.empty() && names_.back().empty()) names_.pop_back();
    names_.resize(std::max(names_.size(), least_width));
  }

  const std::vector<std::string>& names() const { return names_; }

  // An exact match wins over one that differs in letter case or spaces.
  Result<std::optional<std::size_t>> find(const std::string& name) const {
    std::vector<std::size_t> exact;
    std::vector<std::size_t> similar;
    const std::string wanted = comparable_name(name);
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (names_[column] == name) exact.push_back(column);
      if (comparable_name(names_[column]) == wanted) similar.push_back(column);
    }
    const std::vector<std::size_t>& found = exact.empty() ? similar : exact;
    if (found.empty()) return std::nullopt;
    if (found.size() > 1) return named_twice(name, found[0], found[1]);
    return found[0];
  }

  Failure named_twice(std::string_view name, std::size_t first, std::size_t second) const {
    return refuse(
        fmt::format("columns {} and {} are both named \"{}\"; rename one", first + 1, second + 1, name));
  }

  Failure lacks(std::string_view name, std::string_view needed_by) const {
    const std::optional<std::string> close = near_miss(name, names_);
    return refuse(fmt::format("no column is named \"{}\", which {} needs; {}", name, needed_by,
                              close ? fmt::format("is it \"{}\"?", *close)
                                    : excerpt(fmt::format("the header has: {}", fmt::join(names_, ", ")))));
  }

  Failure refuse(std::string_view why) const {
    const std::string place = row_ > 0 ? fmt::format("{}: row {}", file_name_, row_) : file_name_;
    return fail(Fault::invalid, "invalid_table", fmt::format("{}: {}", place, why));
  }

 private:
  std::string file_name_;
  std::int64_t row_;
  std::vector<std::string> names_;
};

// Turns rows into items, once the `match_` functions have said which column goes where.
class TableItems {
 public:
  explicit TableItems(Table table)
      : table_(std::move(table)), header_(table_.header, table_.least_width, table_.info.name) {
    table_.info.unit = "row";
    if (table_.header.number > 1)
      table_.info.notes.push_back(fmt::format("the header is row {}", table_.header.number));
  }

  const FileInfo& info() const { return table_.info; }

  Result<> match_id(const std::string& id_column) {
    if (header_.names().size() > max_table_columns) {
      return header_.refuse(fmt::format("more columns than the limit of {}", max_table_columns));
    }
    custom_id_column_ = TRY(header_.find("custom_id"));
    id_column_ = id_column.empty() ? custom_id_column_ : TRY(header_.find(id_column));
    if (!id_column.empty() && !id_column_) return header_.lacks(id_column, "--id-column");
    if (id_column_ != custom_id_column_) custom_id_column_.reset();
    table_.info.columns = without_custom_id(header_.names());
    table_.info.id_column = custom_id_column_;
    return {};
  }

  Result<> match_fields(const std::vector<Field>& fields) {
    for (const Field& field : fields) {
      const std::optional<std::size_t> column = TRY(header_.find(field.name));
      table_.info.matches.emplace_back(field.name, column ? Json(header_.names()[*column]) : Json());
      if (column) {
        uses_.push_back({*column, field});
      } else if (field.required) {
        return header_.lacks(field.name, "the workflow");
      } else {
        table_.info.notes.push_back(fmt::format("no column is named \"{}\", so no item has it", field.name));
      }
    }
    if (uses_.empty() && !fields.empty()) return header_.lacks(fields.front().name, "the workflow");
    return {};
  }

  // Without a schema to say what belongs in the input, every column does.
  Result<> match_other_columns() {
    std::map<std::string_view, std::size_t> taken;
    std::set<std::size_t> used;
    for (const ColumnUse& use : uses_) used.insert(use.column);
    for (std::size_t column = 0; column < header_.names().size(); ++column) {
      const std::string& name = header_.names()[column];
      if (name.empty() || column == custom_id_column_ || used.contains(column)) continue;
      if (const auto [first, is_new] = taken.emplace(name, column); !is_new) {
        return header_.named_twice(name, first->second, column);
      }
      uses_.push_back({column, Field{.name = name}});
    }
    return {};
  }

  void choose_conventions(Conventions given) {
    for (auto& [column, field] : uses_) field.currency = field.is_numeric() ? currency_of(column) : "";
    std::set<DecimalMark> marks;
    std::set<DateOrder> orders;
    for (const Row& row : table_.sample) {
      for (const auto& [column, field] : uses_) {
        const std::string_view cell = typed_text(row, column);
        if (const auto mark =
                field.is_numeric() ? decimal_mark_in(split_currency(cell).number) : std::nullopt)
          marks.insert(*mark);
        if (const auto order = field.is_date ? date_order_in(cell) : std::nullopt) orders.insert(*order);
      }
    }
    conventions_ = given;
    if (given.date_order == DateOrder::unknown && orders.size() == 1)
      conventions_.date_order = *orders.begin();
    if (given.decimal_mark != DecimalMark::unknown) return;
    if (marks.size() == 1) conventions_.decimal_mark = *marks.begin();
    if (marks.empty()) conventions_.decimal_mark = table_.usual_decimal_mark;
  }

  Result<std::optional<Item>> operator()() {
    std::optional<Row> row = TRY(table_.rows());
    if (!row) return std::nullopt;
    return read_item(*std::move(row));
  }

 private:
  // A column, and the property of the input that it fills.
  struct ColumnUse {
    std::size_t column;
    Field field;
  };

  // Empty for a cell that the file stores as a value, which shows nothing of how people write here.
  static std::string_view typed_text(const Row& row, std::size_t column) {
    return column < row.cells.size() && !row.stored.contains(column) ? trim(row.cells[column]) : "";
  }

  // The sign that all the numbers among the column's first rows have, if they have one.
  std::string currency_of(std::size_t column) const {
    std::set<std::string> signs;
    for (const Row& row : table_.sample) {
      const Amount amount = split_currency(typed_text(row, column));
      if (read_number(amount.number, DecimalMark::point, false)) signs.insert(amount.currency);
    }
    return signs.size() == 1 ? *signs.begin() : "";
  }

  Item read_item(Row row) {
    Item item{.custom_id = std::to_string(++items_read_), .line = row.number, .is_numbered = !id_column_};
    const std::size_t width = header_.names().size();
    const std::size_t filled = row.filled_cells();
    const std::size_t written = row.cells.size() + row.cells_left_out;
    row.cells.resize(width);
    if (row.misquoted_cell) {
      reject(item, *row.misquoted_cell, "a quote is left open; write each quote inside a quoted cell twice");
    } else if (row.filled_cells() < filled) {
      item.problem =
          fmt::format("row {}: {} cells under a header of {}; put a cell that holds the separator in quotes",
                      row.number, written, width);
    } else {
      item.input = read_input(item, row);
    }
    if (id_column_) item.custom_id = trim(row.cells[*id_column_]);
    const auto stored_id = id_column_ ? row.stored.find(*id_column_) : row.stored.end();
    const std::string id_problem = stored_id == row.stored.end() ? "" : stored_id->second.problem;
    if (item.custom_id.empty() || !id_problem.empty()) {
      item.custom_id = fmt::format("row {}", row.number);
      reject(item, id_column_.value_or(0), id_problem.empty() ? "the id is empty" : "the cell " + id_problem);
    }
    Json::Array cells(std::move_iterator(row.cells.begin()), std::move_iterator(row.cells.end()));
    for (auto& [column, stored] : row.stored) {
      if (column < width) cells[column] = std::move(stored.cell).pack();
    }
    item.cells = without_custom_id(std::move(cells));
    return item;
  }

  // A stored value is not read from its text, which may be rounded or spelt in its own way.
  std::expected<std::optional<Json>, std::string> read_cell(const Row& row, const ColumnUse& use) const {
    const auto& [column, field] = use;
    const auto found = row.stored.find(column);
    if (found == row.stored.end()) return field.read(row.cells[column], conventions_);
    const auto& [cell, problem] = found->second;
    const bool is_value = !cell.value.is_null() && !cell.value.is_string();
    if (is_value && field.types.empty() && field.takes_any_text() && cell.format.empty())
      return std::optional<Json>(std::in_place, cell.value);
    if (is_value && !field.takes_any_text()) {
      const std::string plain = cell.value.is_number() && !cell.format.empty()
                                    ? spell_plainly(cell.value.real().value_or(0), cell.format)
                                    : cell.value.dump();
      const bool is_choice_as_shown = std::ranges::contains(field.choices, Json(cell.shown));
      if (!is_choice_as_shown) return field.read(plain, {DecimalMark::point});
    }
    const bool is_absent = !field.required && !field.takes_any_text() && means_absent(row.cells[column]);
    if (!problem.empty() && !is_absent) return std::unexpected("the cell " + problem);
    return field.read(row.cells[column], conventions_);
  }

  Json read_input(Item& item, const Row& row) const {
    const std::vector<std::string>& cells = row.cells;
    Json::Object input;
    input.reserve(uses_.size());
    for (const ColumnUse& use : uses_) {
      const auto& [column, field] = use;
      auto value = read_cell(row, use);
      if (!value) {
        reject(item, column, value.error());
        input.emplace_back(field.name, cells[column].empty() ? Json() : Json(cells[column]));
      } else if (*value) {
        input.emplace_back(field.name, **std::move(value));
      }
    }
    return input;
  }

  void reject(Item& item, std::size_t column, std::string_view why) const {
    if (!item.problem.empty()) return;
    const std::string& name = header_.names()[std::min(column, header_.names().size() - 1)];
    item.problem = fmt::format("row {}, column \"{}\": {}", item.line, name, why);
  }

  template <class Cells>
  Cells without_custom_id(Cells cells) const {
    if (custom_id_column_) cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(*custom_id_column_));
    return cells;
  }

  Table table_;
  Header header_;
  std::vector<ColumnUse> uses_;
  std::optional<std::size_t> id_column_;
  std::optional<std::size_t> custom_id_column_;
  Conventions conventions_;
  std::int64_t items_read_ = 0;
};

}  // namespace

std::vector<Field> fields_to_find(const ReadOptions& options) {
  std::vector<Field> fields = fields_of(options.input_schema);
  if (!fields.empty()) return fields;
  for (const std::string& name : options.expected_columns) fields.push_back({.name = name});
  return fields;
}

std::set<std::string> comparable_names(std::span<const Field> fields) {
  std::set<std::string> names;
  for (const Field& field : fields) names.insert(comparable_name(field.name));
  return names;
}

std::size_t count_named(const Row& row, const std::set<std::string>& names) {
  std::set<std::string> found;
  for (const std::string& cell : row.cells) {
    if (std::string name = comparable_name(cell); names.contains(name)) found.insert(std::move(name));
  }
  return found.size();
}

Result<ItemFile> open_table(Table table, const ReadOptions& options) {
  if (table.header.cells.empty())
    return fail(Fault::invalid, "empty_file", fmt::format("{} is empty", table.info.name));
  TableItems items(std::move(table));
  TRY(items.match_id(options.id_column));
  TRY(items.match_fields(fields_to_find(options)));
  if (fields_of(options.input_schema).empty()) TRY(items.match_other_columns());
  items.choose_conventions(options.conventions);
  FileInfo info = items.info();
  return ItemFile{std::move(info), std::move(items)};
}

}  // namespace otium::tables
