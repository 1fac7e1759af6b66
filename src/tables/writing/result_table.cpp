#include "tables/writing/result_table.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "tables/workbook/number_format.h"
#include "tables/writing/row_status.h"

namespace otium::tables {
namespace {

constexpr std::size_t max_columns_per_step = 200;

using LeafVisitor = std::function<void(const std::string& column, const Json& value)>;

void visit_leaves(const std::string& column, const Json& value, const LeafVisitor& visit) {
  if (value.is_null()) return;
  if (!value.is_object()) visit(column, value);
  for (const auto& [key, member] : value.members())
    visit_leaves(fmt::format("{}.{}", column, key), member, visit);
}

void visit_declared_leaves(const std::string& column, const Json& schema, const LeafVisitor& visit) {
  if (schema["type"].is_string() && schema["type"].text() != "object") visit(column, schema);
  for (const auto& [key, property] : schema["properties"].members()) {
    visit_declared_leaves(fmt::format("{}.{}", column, key), property, visit);
  }
}

// By step. A step that the line lacks is a helper or a set step, which no row reads.
std::vector<StepResult> results_in(const Json& line, const plan::Plan& plan) {
  std::vector<StepResult> results;
  results.reserve(plan.steps.size());
  for (const plan::Step& step : plan.steps) {
    const Json& node = line["nodes"][step.key];
    StepStatus status = StepStatus::skipped;
    for (const StepStatus other : {StepStatus::succeeded, StepStatus::failed, StepStatus::cancelled}) {
      if (node["status"].text() == name_of(other)) status = other;
    }
    results.push_back({status, Reason::none, node["body"]});
  }
  return results;
}

// The indexes of the `columns` that an earlier run of the workflow did not add. A run adds its steps'
// outputs, directly followed by `status` and `error`. python/otium/frames/frame.py has the same rule.
std::vector<std::size_t> find_kept_columns(const std::vector<std::string>& columns, const plan::Plan* plan) {
  const auto is_output = [&](std::string_view column) {
    if (column.starts_with("nodes.")) column.remove_prefix(column.find('.') + 1);
    return plan && plan->find_step(column.substr(0, column.find('.')));
  };
  const auto status_columns = std::ranges::search(columns, std::array{"status", "error"});
  auto first = status_columns.begin();
  while (!status_columns.empty() && first != columns.begin() && is_output(first[-1])) --first;
  const auto last = first == status_columns.begin() ? first : status_columns.end();

  std::vector<std::size_t> kept;
  for (auto column = columns.begin(); column != columns.end(); ++column) {
    if (column < first || column >= last) kept.push_back(static_cast<std::size_t>(column - columns.begin()));
  }
  return kept;
}

}  // namespace

void ResultTable::StepColumns::add(const std::string& column) {
  if (stays_json) return;
  if (positions.try_emplace(column, columns.size()).second) columns.push_back(column);
  stays_json = columns.size() > max_columns_per_step;
}

const Json& ResultTable::StepColumns::output_in(const Json& line, const plan::ResultRow& row) const {
  return list && *list < row.outputs.size() ? row.outputs[*list] : line["nodes"][key]["body"];
}

void ResultTable::StepColumns::append_cells(std::vector<Cell>& cells, const Json& line,
                                            const plan::ResultRow& row) const {
  const std::size_t first = cells.size();
  cells.resize(first + columns.size());
  if (stays_json) {
    cells[first].value = output_in(line, row);
  } else {
    visit_leaves(key, output_in(line, row),
                 [&](auto& column, auto& value) { cells[first + positions.at(column)].value = value; });
  }
  if (!has_source) return;
  const Json& node = line["nodes"][key];
  cells.push_back({!node.find("body") ? Json() : node["source"].text() == "learned" ? "learned" : "model"});
}

ResultTable::ResultTable(const plan::Plan* plan, std::vector<std::string> own_columns)
    : plan_(plan), shape_(plan ? plan->result.get() : nullptr), own_columns_(std::move(own_columns)) {
  if (has_chosen_columns()) own_columns_.clear();
  kept_columns_ = find_kept_columns(own_columns_, plan);
  for (int step = 0; plan && !has_chosen_columns() && step < std::ssize(plan->steps); ++step)
    declare_columns(step);
}

void ResultTable::declare_columns(int step) {
  const plan::Step& planned = plan_->steps[static_cast<std::size_t>(step)];
  if (planned.set_scope || planned.is_helper) return;
  StepColumns& columns = step_named(planned.key);
  columns.has_source = planned.shortcut.has_value();
  for (std::size_t list = 0; shape_ && list < shape_->rows_from.size(); ++list) {
    if (shape_->rows_from[list] == step) columns.list = list;
  }
  const bool is_one_answer = columns.list ? planned.gives_list() : !planned.has_elements();
  if (is_one_answer && planned.output_schema)
    visit_declared_leaves(columns.key, *planned.output_schema,
                          [&](auto& column, auto&) { columns.add(column); });
}

ResultTable::StepColumns& ResultTable::step_named(std::string_view key) {
  const auto known = std::ranges::find(steps_, key, &StepColumns::key);
  return known != steps_.end() ? *known : steps_.emplace_back(StepColumns{.key = std::string(key)});
}

std::vector<plan::ResultRow> ResultTable::rows_of(const ItemResult& result) const {
  if (!shape_ || result.is_of_set) return {{}};
  return plan::rows_of_item(*shape_, result.item.input, results_in(result.line, *plan_),
                            result.line["status"].text() != "succeeded");
}

void ResultTable::add_columns_of(const ItemResult& result) {
  if (has_chosen_columns() && !result.is_of_set) return;
  const std::vector<plan::ResultRow> rows = rows_of(result);
  for (const auto& [key, node] : result.line["nodes"].members()) {
    StepColumns& step = step_named(key);
    step.has_source |= node["source"].is_string();
    for (const plan::ResultRow& row : rows)
      visit_leaves(key, step.output_in(result.line, row), [&](auto& column, auto&) { step.add(column); });
  }
}

void ResultTable::fix_columns() {
  const std::set<std::string> ours{"custom_id", "status", "error"};
  std::vector<std::string> outputs;
  for (std::size_t at = 0; shape_ && at < shape_->columns.size(); ++at)
    outputs.push_back(shape_->columns[at].name);
  for (StepColumns& step : steps_) {
    if (step.stays_json || step.columns.empty()) step.columns = {step.key};
    for (const std::string& name : step.columns)
      outputs.push_back(ours.contains(name) ? "nodes." + name : name);
    // The output may have a field of that name itself.
    const std::string source = step.key + ".source";
    if (step.has_source) outputs.push_back(step.positions.contains(source) ? "nodes." + source : source);
  }
  columns_ = {{"custom_id"}};
  for (const std::size_t own : kept_columns_) {
    const std::string& name = own_columns_[own];
    const bool is_taken = ours.contains(name) || std::ranges::contains(outputs, name);
    columns_.push_back({is_taken ? "input." + name : name, own});
  }
  for (std::string& name : outputs) columns_.push_back({std::move(name)});
  columns_.insert(columns_.end(), {{"status"}, {"error"}});
}

Result<> ResultTable::visit_rows(const ItemResult& result, const RowVisitor& visit) const {
  const Json& line = result.line;
  std::vector<std::string_view> listed;
  for (std::size_t list = 0; shape_ && list < shape_->rows_from.size(); ++list)
    listed.push_back(plan_->steps[static_cast<std::size_t>(shape_->rows_from[list])].key);
  for (plan::ResultRow& row : rows_of(result)) {
    std::vector<Cell> cells;
    cells.reserve(columns_.size());
    cells.push_back({line["custom_id"]});
    for (const std::size_t own : kept_columns_) cells.push_back(Cell::unpack(result.item.cells.at(own)));
    row.cells.resize(shape_ ? shape_->columns.size() : 0);
    for (Json& value : row.cells) cells.push_back({std::move(value)});
    for (const StepColumns& step : steps_) step.append_cells(cells, line, row);
    cells.push_back(
        {row.element && is_left_out(line, listed, *row.element) ? Json("failed") : line["status"]});
    std::string error = explain_row(line, listed, row.element);
    cells.push_back({error.empty() ? Json() : Json(std::move(error))});
    TRY(visit(std::move(cells)));
  }
  return {};
}

std::vector<std::string> distinct_names(const std::vector<ResultTable::Column>& columns) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const ResultTable::Column& column : columns) {
    std::string name =
        column.name.empty() ? fmt::format("column {}", column.own.value_or(0) + 1) : column.name;
    while (!taken.insert(name).second) name += fmt::format(" ({})", column.own.value_or(0) + 1);
    names.push_back(std::move(name));
  }
  return names;
}

Json plain_value(Cell cell) {
  if (cell.format.empty() || !shows_date_or_time(cell.format)) return std::move(cell.value);
  return spell_plainly(cell.value.real().value_or(0), cell.format);
}

}  // namespace otium::tables
