#include "cli/eval/labelled_rows.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "cli/item_options.h"
#include "cli/terminal.h"
#include "plan/input_fields.h"
#include "tables/fields.h"

namespace otium::cli {
namespace {

bool asks_for(const plan::Plan& plan, std::string_view column) {
  std::vector<std::string> names = plan::input_fields(plan);
  for (const tables::Field& field : tables::fields_of(plan.input_schema_json)) names.push_back(field.name);
  return std::ranges::contains(names, tables::comparable_name(column), tables::comparable_name);
}

// Where it does no harm a label stays in the input, as under `exec`, so that a row is the same item for both.
bool must_withhold_labels(const plan::Plan& plan) {
  const Json schema = plan.input_schema_json;
  return plan::reads_whole_input(plan) || schema["additionalProperties"] == Json(false) ||
         schema["unevaluatedProperties"] == Json(false);
}

}  // namespace

Result<LabelledRows> LabelledRows::read(const Arguments& arguments, File& copy, const std::string& name,
                                        const plan::Plan& plan, const std::string& workflow_path,
                                        std::span<const eval::Question> questions) {
  tables::ConversionOptions options{.workflow = plan.name};
  std::set<std::string> seen;
  for (const auto& [path, column] : questions) {
    if (!column || !seen.insert(*column).second) continue;
    if (asks_for(plan, *column)) {
      warn(fmt::format("the input of {} has the label column \"{}\", so a prompt may give the answer away",
                       workflow_path, *column));
    } else if (must_withhold_labels(plan)) {
      options.withheld.push_back(*column);
    }
  }
  LabelledRows rows(
      TRY(read_items(arguments, TRY(copy.source_from_start()), name, plan, std::move(options))));
  for (const auto& [path, column] : questions) {
    rows.columns_.emplace_back();
    if (column) rows.columns_.back() = TRY(tables::find_column(rows.spool_.report.file, *column, "--expect"));
  }
  return rows;
}

Result<> LabelledRows::for_each(const std::function<Result<>(Row)>& visit) {
  return spool_.for_each([&](tables::Item item) {
    Row row{std::move(item)};
    for (const std::optional<std::size_t> column : columns_)
      row.labels.emplace_back(column ? tables::text_of_cell(row.item, *column) : "");
    return visit(std::move(row));
  });
}

}  // namespace otium::cli
