#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "compiler/passes.h"
#include "compiler/paths/binder.h"
#include "compiler/request.h"

namespace otium::compiler {
namespace {

constexpr std::size_t max_result_columns = 1000;

void read_row_source(const Site& site, const yaml::Node& key, std::vector<int>& rows_from) {
  if (!key.is_scalar() || key.is_null())
    return refuse_value(site.partial.reporter, key, "'rows_from'", "a step's key, or a list of them");
  const Binder binder(site, key);
  const std::optional<std::size_t> number = binder.find_step({.name = key.text});
  if (!number || !binder.depend_on(*number, 0)) return;
  if (const ValueType type = site.partial.steps[*number].output(); !type.may_be(Json::Type::array)) {
    return binder.type_mismatch(
        0, fmt::format("the output of {} is {}; name a step that gives a list, such as one with for_each or "
                       "samples, or a value step that picks the list out",
                       in_quotes(key.text), type.describe()));
  }
  if (!std::ranges::contains(rows_from, *number)) rows_from.push_back(static_cast<int>(*number));
}

// A bare path, or anything with bindings in it as in a value step.
expr::Template read_cell(const Site& site, const yaml::Node& node) {
  if (node.type() != Json::Type::string || node.text.contains("${")) return read_value(site, node);
  const Binder binder(site, node);
  expr::Parsed<expr::Path> path = expr::parse_path(node.text);
  if (!path) {
    binder.error(path.error());
    return {};
  }
  binder.bind_value(*path);
  return {.kind = expr::Template::Kind::value, .text = {.bindings = {{*std::move(path)}}}};
}

std::vector<plan::ResultShape::Column> read_columns(const Site& site, const Mapping& fields) {
  constexpr std::string_view wanted = "a mapping of names to paths, such as { text: nodes.draft.output }";
  constexpr auto always_there = std::to_array<std::string_view>({"custom_id", "status", "error"});
  Reporter& reporter = site.partial.reporter;
  std::vector<plan::ResultShape::Column> columns;
  const yaml::Node* listed = fields.named_entries("columns", wanted);
  if (!listed) return columns;
  if (listed->entries.empty()) refuse_value(reporter, *listed, "'columns'", wanted);
  if (listed->entries.size() > max_result_columns) {
    reporter.error(listed->entries[max_result_columns].key, "too_large",
                   fmt::format("a result has at most {} columns", max_result_columns));
    return columns;
  }
  for (const auto& [name, value] : listed->entries) {
    if (std::ranges::contains(always_there, name.text)) {
      reporter.error(name, "bad_value",
                     fmt::format("every table has a column {} already; give this one another name",
                                 in_quotes(name.text)));
    }
    columns.push_back({name.text, read_cell(site, value)});
  }
  return columns;
}

}  // namespace

// Its paths are bound as if it were an item's last step.
void read_result(PartialPlan& partial, const Mapping& workflow) {
  const std::optional<Mapping> fields = workflow.mapping("result", keys::result);
  if (!fields || partial.steps.empty()) return;
  plan::ResultShape& shape = partial.result.emplace();
  PartialStep reader{.source = *workflow.entry("result"), .fields = *fields};
  Site site{.partial = partial, .step = reader, .result = &shape};
  if (const yaml::Node* sources = fields->find("rows_from")) {
    for (const yaml::Node& key : sources->elements) read_row_source(site, key, shape.rows_from);
    if (!sources->is_sequence()) read_row_source(site, *sources, shape.rows_from);
    site.each = ValueType::record({{"index", ValueType::of(Json::Type::number)}});
  }
  if (const yaml::Node* where = fields->find("where")) shape.where = read_condition(site, *where);
  shape.columns = read_columns(site, *fields);
}

}  // namespace otium::compiler
