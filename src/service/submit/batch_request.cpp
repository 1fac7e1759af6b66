#include "service/submit/batch_request.h"

#include <fmt/core.h>

#include "service/submit/files.h"

namespace otium::service {

Json reading_of(const TableRequest& table) {
  return Json::array({table.workflow.substr(0, table.workflow.find('@')), table.id_column, table.sheet,
                      static_cast<int>(table.conventions.decimal_mark),
                      static_cast<int>(table.conventions.date_order), table.sample});
}

Json to_json(const BatchRequest& request) {
  Json stored = Json::object({{"input_file", request.input_file},
                              {"endpoint", request.endpoint},
                              {"completion_window", request.completion_window},
                              {"metadata", request.metadata},
                              {"reuse", request.reuse},
                              {"expected_assets", request.expected.assets},
                              {"shortcuts", request.takes_shortcuts}});
  if (request.output_lifetime) stored.set("output_lifetime", request.output_lifetime->count());
  if (request.max_cost) stored.set("max_cost", request.max_cost->nanos);
  if (const std::optional<TableRequest>& table = request.table) {
    stored.set("workflow", table->workflow).set("id_column", table->id_column).set("sheet", table->sheet);
    stored.set("decimal", static_cast<int>(table->conventions.decimal_mark));
    stored.set("dates", static_cast<int>(table->conventions.date_order)).set("sample", table->sample);
  }
  return stored;
}

BatchRequest batch_request_from(const Json& stored) {
  const auto text = [&](std::string_view name) { return std::string(stored[name].text()); };
  BatchRequest request{.input_file = stored["input_file"].integer().value_or(0),
                       .endpoint = text("endpoint"),
                       .completion_window = text("completion_window"),
                       .metadata = stored["metadata"],
                       .reuse = stored["reuse"].is_true(),
                       .takes_shortcuts = stored["shortcuts"].is_true(),
                       .expected = {.assets = stored["expected_assets"].integer()}};
  if (const auto lifetime = stored["output_lifetime"].integer())
    request.output_lifetime = Duration(*lifetime);
  if (const auto nanos = stored["max_cost"].integer()) request.max_cost = Money{*nanos};
  if (stored["workflow"].is_null()) return request;
  request.table = {.workflow = text("workflow"),
                   .id_column = text("id_column"),
                   .sheet = text("sheet"),
                   .conventions = {static_cast<tables::DecimalMark>(stored["decimal"].integer().value_or(0)),
                                   static_cast<tables::DateOrder>(stored["dates"].integer().value_or(0))},
                   .sample = stored["sample"].integer()};
  return request;
}

Result<store::FileRecord> find_input_file(const Context& context, Id account, const BatchRequest& request) {
  store::FileRecord file = TRY(find_file(context, account, request.input_file));
  if (file.purpose == "batch") return file;
  return fail(Fault::invalid, "invalid_file_purpose",
              fmt::format("The file's purpose is `{}`. Upload it with the purpose `batch`.", file.purpose),
              "input_file_id");
}

Result<> apply_request(Draft& draft, const BatchRequest& request,
                       const std::optional<std::string>& request_key) {
  draft.row.endpoint = request.endpoint;
  draft.row.input_file = request.input_file;
  draft.row.output_lifetime = request.output_lifetime;
  draft.row.request_key = request_key;
  draft.row.reuses_account = request.reuse;
  draft.row.max_cost = request.max_cost;
  if (!request.takes_shortcuts) draft.row.shortcut_mode = core::ShortcutMode::off;
  return check_versions(draft, request.expected);
}

}  // namespace otium::service
