#include "tables/writing/results.h"

#include "base/footprint.h"
#include "tables/read_ahead.h"
#include "tables/text_lines.h"

namespace otium::tables {
namespace {

Result<> visit_lines(const Results& results, const ItemSource& items,
                     const std::function<Result<>(const ItemResult&)>& visit) {
  JsonLines reader(TRY(results.output_lines.source_from_start()));
  ReadAhead<Json> lines([&] { return reader.next(); }, footprint_of);
  const std::int64_t known_items = results.items ? results.items->report.items : 0;
  std::int64_t lines_read = 0;
  while (std::optional<Json> line = TRY(lines.next())) {
    ItemResult result{(*line)["nodes"].is_null() ? as_workflow_line(*line) : *std::move(line)};
    if (items) result.item = TRY(items()).value_or(Item());
    result.is_of_set = ++lines_read > known_items && result.line["custom_id"].text() == "$set";
    TRY(visit(result));
  }
  return {};
}

}  // namespace

Json as_workflow_line(const Json& line) {
  const Json& body = line["response"]["body"];
  const Json& content = body["choices"].at(0)["message"]["content"];
  const bool succeeded = line["response"]["status_code"].integer().value_or(0) / 100 == 2;
  const Json node = Json::object({{"body", content.is_string() ? content : Json(body.dump())}});
  return Json::object({{"custom_id", line["custom_id"]},
                       {"status", succeeded ? "succeeded" : "failed"},
                       {"error", line["error"].is_null() ? body["error"] : line["error"]},
                       {"nodes", Json::object({{"response", succeeded ? node : Json()}})}});
}

Result<> visit_results(const Results& results, const std::function<Result<>(const ItemResult&)>& visit) {
  return visit_lines(results, results.items ? TRY(results.items->items_with_cells()) : ItemSource(), visit);
}

Result<ResultTable> lay_out(const Results& results, std::vector<std::string> own_columns,
                            bool with_set_line) {
  ResultTable table(results.plan, std::move(own_columns));
  const bool reads_inputs = results.items && results.plan && results.plan->result;
  const ItemSource items = reads_inputs ? TRY(results.items->items()) : ItemSource();
  TRY(visit_lines(results, items, [&](const ItemResult& result) {
    if (with_set_line || !result.is_of_set) table.add_columns_of(result);
    return Result<>();
  }));
  table.fix_columns();
  return table;
}

}  // namespace otium::tables
