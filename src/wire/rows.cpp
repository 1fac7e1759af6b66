#include "wire/rows.h"

#include <array>

#include "wire/values.h"

namespace otium::wire {
namespace {

Json describe_column(const service::RowStretch::Column& column) {
  constexpr std::array kinds{"id", "input", "answer", "status", "error"};  // as in Column::Kind
  Json::Object counts;
  for (const auto& [label, count] : column.counts) counts.emplace_back(label, count);
  return Json::object({{"name", column.name},
                       {"kind", kinds.at(static_cast<std::size_t>(column.kind))},
                       {"counts", column.has_labels ? Json(std::move(counts)) : Json()}});
}

}  // namespace

Json describe_rows(const service::RowStretch& stretch, const PublicIds& ids) {
  Json::Array columns;
  for (const service::RowStretch::Column& column : stretch.columns)
    columns.push_back(describe_column(column));
  Json::Array rows;
  for (const auto& [item, run, cells] : stretch.rows)
    rows.push_back(
        Json::object({{"item", item}, {"run_id", ids.encode(IdKind::run, run)}, {"cells", cells}}));
  return Json::object({{"items", stretch.items},
                       {"running", stretch.is_running},
                       {"set_run_id", id_or_null(ids, IdKind::run, stretch.set_run)},
                       {"next", stretch.next},
                       {"matched", stretch.matched},
                       {"columns", std::move(columns)},
                       {"rows", std::move(rows)}});
}

}  // namespace otium::wire
