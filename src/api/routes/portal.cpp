#include <algorithm>

#include <fmt/core.h>

#include "api/portal_files.h"
#include "api/routes.h"

namespace otium::api {
namespace {

// The portal holds an API key and shows what models wrote, so nothing may run but its own script, and no
// text may become markup.
constexpr const char* portal_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

Result<Response> serve_portal_file(const Request& request) {
  constexpr std::string_view folder = "/portal/";
  const std::string_view path = request.head.path;
  const std::string_view name = path == "/"                ? "index.html"
                                : path.starts_with(folder) ? path.substr(folder.size())
                                                           : "";
  const std::span<const PortalFile> files = portal_files();
  const auto file = std::ranges::find(files, name, &PortalFile::name);
  if (file == files.end()) {
    return fail(Fault::not_found, "not_found",
                fmt::format("Nothing is at {}. The portal is at / and the API under /v1.", path));
  }

  Response response{.headers = {{"Content-Type", std::string(file->content_type)},
                                {"Content-Security-Policy", portal_policy},
                                {"Referrer-Policy", "no-referrer"},
                                {"X-Content-Type-Options", "nosniff"},
                                {"Cache-Control", "no-cache"},
                                {"ETag", std::string(file->etag)}}};
  if (request.header("if-none-match") == file->etag) {
    response.status = 304;
  } else {
    response.body = file->content;
  }
  return response;
}

}  // namespace

void add_portal_routes(Router& router) { router.set_fallback(serve_portal_file); }

}  // namespace otium::api
