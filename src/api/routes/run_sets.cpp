#include "service/views/run_sets.h"

#include <algorithm>
#include <limits>
#include <map>

#include "api/lists.h"
#include "api/routes.h"
#include "service/views/export.h"
#include "service/views/export_table.h"
#include "service/views/runs.h"
#include "wire/rows.h"
#include "wire/run.h"
#include "wire/run_set.h"

namespace otium::api {
namespace {

constexpr const char* json_lines = "application/x-ndjson";

Result<Response> list_run_sets(const Request& request) {
  const service::Page page = TRY(request.page(IdKind::run_set));
  const auto sets = TRY(
      service::list_run_sets(request.context, request.account, page, request.query("search").value_or("")));
  return respond(describe_list(sets, wire::describe_run_set, request.ids()));
}

Result<Response> get_run_set(const Request& request) {
  const Id set = TRY(request.id(IdKind::run_set));
  const auto found = TRY(service::get_run_set(request.context, request.account, set));
  return respond(wire::describe_run_set(found, request.ids()));
}

Result<Response> list_runs(const Request& request) {
  const Id set = TRY(request.id(IdKind::run_set));
  const service::Page page = TRY(request.page(IdKind::run, 100));
  const service::RunFilter filter{.status = request.query("status"),
                                  .custom_id = request.query("custom_id"),
                                  .node_key = request.query("node_key"),
                                  .reason = request.query("reason")};
  const auto runs = TRY(service::list_runs(request.context, request.account, set, filter, page));
  return respond(describe_list(runs, wire::describe_run, request.ids()));
}

Result<Response> get_table(const Request& request, Id set, std::string_view format) {
  static const std::map<std::string_view, std::string> content_types{
      {"csv", "text/csv; charset=utf-8"},
      {"tsv", "text/tab-separated-values; charset=utf-8"},
      {"xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
      {"json", "application/json"},
      {"jsonl", json_lines}};
  if (!content_types.contains(format)) {
    return fail(Fault::invalid, "invalid_parameter",
                "`format` must be csv, tsv, xlsx, json or jsonl; a server writes no Parquet.", "format");
  }
  const bool is_whole = TRY(request.flag("whole"));
  const service::ExportScope scope{is_whole, TRY(request.flag("all_inputs"))};
  const bool keeps_text = TRY(request.flag("keep_text"));
  const tables::OutputFormat& writer = tables::output_format_of("table." + std::string(format));
  service::Lines pieces = TRY(service::export_table(request.context, request.account, set, scope, writer,
                                                    {keeps_text, /*is_flat=*/true}));
  return stream(content_types.at(format), std::move(pieces));
}

Result<Response> get_output(const Request& request) {
  const Id set = TRY(request.id(IdKind::run_set));
  const std::optional<std::string_view> format = request.query("format");
  if (format && (format != "jsonl" || TRY(request.flag("flat")))) return get_table(request, set, *format);
  const auto& export_lines =
      TRY(request.flag("whole")) ? service::export_whole_output : service::export_output;
  service::Lines lines = TRY(export_lines(request.context, request.account, set));
  return stream(json_lines, std::move(lines));
}

Result<service::RowQuery> row_query(const Request& request) {
  constexpr std::size_t longest_search = 500;  // bytes
  service::RowQuery query{.search = std::string(request.query("search").value_or(""))};
  query.from = TRY(request.number("from", 0, 0, std::numeric_limits<std::int32_t>::max()));
  query.limit = TRY(request.number("limit", 20, 0, 1000));
  if (query.search.size() > longest_search)
    return fail(Fault::invalid, "invalid_parameter", "`search` may have at most 500 bytes.", "search");
  const Json where = parse_json(request.query("where").value_or("{}")).value_or(Json());
  for (const auto& [column, text] : where.members()) {
    if (text.is_string()) query.where.emplace_back(column, text.text());
  }
  if (where.is_object() && query.where.size() == where.members().size()) return query;
  return fail(Fault::invalid, "invalid_parameter",
              R"(`where` must be a JSON object of columns and texts, such as {"status":"failed"}.)", "where");
}

Result<Response> list_rows(const Request& request) {
  const Id set = TRY(request.id(IdKind::run_set));
  const service::RowQuery query = TRY(row_query(request));
  const auto stretch = TRY(service::read_rows(request.context, request.account, set, query));
  return respond(wire::describe_rows(stretch, request.ids()));
}

Result<Response> get_step_output(const Request& request) {
  const Id set = TRY(request.id(IdKind::run_set));
  service::Lines lines =
      TRY(service::export_step(request.context, request.account, set, request.path("key")));
  return stream(json_lines, std::move(lines));
}

Result<Response> get_set_run(const Request& request) {
  const Id set = TRY(request.id(IdKind::run_set));
  const auto run = TRY(service::get_set_run(request.context, request.account, set));
  return respond(wire::describe_run(run, request.ids()));
}

Result<Response> get_rejections(const Request& request) {
  const Id set = TRY(request.id(IdKind::run_set));
  return respond(
      wire::describe_rejections(TRY(service::list_rejections(request.context, request.account, set))));
}

Result<Response> cancel_run_set(const Request& request) {
  const Id set = TRY(request.id(IdKind::run_set));
  const auto cancelled = TRY(service::cancel_run_set(request.context, request.account, set));
  return respond(wire::describe_run_set(cancelled, request.ids()));
}

Result<Response> delete_run_set(const Request& request) {
  const Id set = TRY(request.id(IdKind::run_set));
  const auto deleted = TRY(service::delete_run_set_content(request.context, request.account, set));
  return respond(wire::describe_run_set(deleted, request.ids()));
}

}  // namespace

void add_run_set_routes(Router& router) {
  router.add("GET", "/v1/run-sets", list_run_sets);
  router.add("GET", "/v1/run-sets/{id}", get_run_set);
  router.add("DELETE", "/v1/run-sets/{id}", delete_run_set, heavy_route);
  router.add("GET", "/v1/run-sets/{id}/runs", list_runs);
  router.add("GET", "/v1/run-sets/{id}/rows", list_rows, heavy_route);
  router.add("GET", "/v1/run-sets/{id}/output", get_output, {.heavy_with = "format"});
  router.add("GET", "/v1/run-sets/{id}/nodes/{key}/output.jsonl", get_step_output);
  router.add("GET", "/v1/run-sets/{id}/set", get_set_run);
  router.add("GET", "/v1/run-sets/{id}/rejections", get_rejections, heavy_route);
  router.add("POST", "/v1/run-sets/{id}/cancel", cancel_run_set);
}

}  // namespace otium::api
