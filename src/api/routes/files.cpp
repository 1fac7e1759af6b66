#include "service/submit/files.h"

#include "api/file_upload.h"
#include "api/lists.h"
#include "api/routes.h"
#include "service/views/export.h"

namespace otium::api {
namespace {

constexpr std::int64_t form_overhead_bytes = 64 << 10;
constexpr std::int64_t most_files_listed = 10'000;

Result<store::FileRecord> requested_file(const Request& request) {
  const Id file = TRY(request.id(IdKind::file));
  return service::find_file(request.context, request.account, file);
}

Result<Response> list_files(const Request& request) {
  const service::Page page = TRY(request.page(IdKind::file, most_files_listed, most_files_listed));
  const std::string_view order = request.query("order").value_or("desc");
  if (order != "asc" && order != "desc") {
    return fail(Fault::invalid, "invalid_parameter", "`order` must be asc or desc.", "order");
  }
  const auto files = TRY(
      service::list_files(request.context, request.account, page, request.query("purpose"), order == "asc"));
  return respond(describe_list(files, describe_file, request.ids()));
}

Result<Response> get_file(const Request& request) {
  const store::FileRecord file = TRY(requested_file(request));
  return respond(describe_file(file, request.ids()));
}

Result<Response> get_file_content(const Request& request) {
  const store::FileRecord file = TRY(requested_file(request));
  const std::string type = "application/octet-stream";
  if (file.run_set) return stream(type, TRY(service::export_file(request.context, file)));
  Response response = stream(type, service::read_file(request.context, file));
  response.stream_bytes = file.bytes;
  return response;
}

Result<Response> delete_file(const Request& request) {
  const Id file = TRY(request.id(IdKind::file));
  TRY(service::delete_file(request.context, request.account, file));
  return respond(Json::object(
      {{"id", request.ids().encode(IdKind::file, file)}, {"object", "file"}, {"deleted", true}}));
}

}  // namespace

void add_file_routes(Router& router) {
  router.add_upload("/v1/files", begin_file_upload,
                    {.max_body_bytes = service::max_file_bytes + form_overhead_bytes,
                     .too_large = "A file can be at most 2 GiB."});
  router.add("GET", "/v1/files", list_files);
  router.add("GET", "/v1/files/{id}", get_file);
  router.add("GET", "/v1/files/{id}/content", get_file_content);
  router.add("DELETE", "/v1/files/{id}", delete_file);
}

}  // namespace otium::api
