#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expr/condition.h"
#include "expr/template.h"

// A workflow's `result`: which rows an item gives to a table, and what is in them.
namespace otium::plan {

struct ResultShape {
  struct Column {
    std::string name;
    expr::Template value;
  };
  std::vector<int> rows_from;  // steps whose outputs are lists
  std::optional<expr::Condition> where;
  std::vector<Column> columns;  // empty: the usual ones
};

struct ResultRow {
  std::optional<std::size_t> element;  // its position in the lists, if it is made of their elements
  Json::Array outputs;                 // for each step of `rows_from`, that element or null
  Json::Array cells;                   // for each column; null where there is no value
};

// `results` are by step. An item that `has_failed` keeps a row whatever `where` says.
std::vector<ResultRow> rows_of_item(const ResultShape& shape, const Json& input,
                                    std::vector<StepResult> results, bool has_failed);

}  // namespace otium::plan
