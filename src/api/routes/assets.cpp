#include "service/admin/assets.h"

#include "api/guards.h"
#include "api/lists.h"
#include "api/routes.h"
#include "compiler/asset_bundle.h"
#include "wire/values.h"

namespace otium::api {
namespace {

// Escapes can make JSON several times longer than the text in it.
constexpr RouteOptions bundle_body{.max_body_bytes = 4 * compiler::max_bundle_bytes,
                                   .too_large = "An asset bundle can be at most 8 MiB.",
                                   .workload = Workload::heavy};

Json describe_asset_version(const store::AssetVersionRecord& version, const PublicIds& ids) {
  return Json::object({{"id", ids.encode(IdKind::asset_version, version.id)},
                       {"bundle", version.bundle},
                       {"version", version.version},
                       {"status", version.status},
                       {"digest", version.digest},
                       {"bytes", version.bytes},
                       {"assets", version.assets},
                       {"keys", version.keys},
                       {"comment", version.comment},
                       {"published_at", rfc3339(version.published_at)},
                       {"purged_at", wire::time_or_null(version.purged_at)}});
}

Json describe_bundle(const service::Bundle& bundle) {
  const store::AssetVersionRecord& newest = bundle.newest;
  return Json::object({{"bundle", newest.bundle},
                       {"latest_version", newest.version},
                       {"version_in_use", bundle.version_in_use},
                       {"status", newest.status},
                       {"versions", newest.version},
                       {"bytes", newest.bytes},
                       {"updated_at", rfc3339(newest.published_at)}});
}

Result<Response> publish_bundle(const Request& request) {
  const Json body = TRY(request.json());
  TRY(allow_only(body, {"bundle", "comment", "assets"}));
  const std::string bundle = TRY(required_text(body, "bundle"));
  const std::string comment = TRY(optional_text(body, "comment")).value_or("");
  const Json& content = body["assets"];
  if (content.is_null()) return fail(Fault::invalid, "missing_parameter", "`assets` is required.", "assets");
  const expr::Assets assets = TRY(compiler::assets_from_json(content));
  const std::optional<std::int64_t> expected = TRY(expected_version(request));
  const auto [version, created] =
      TRY(service::publish_assets(request.context, request.account, bundle, assets, comment, expected));
  return respond(
      Json::object({{"created", created}, {"version", describe_asset_version(version, request.ids())}}),
      created ? 201 : 200);
}

Result<Response> list_bundles(const Request& request) {
  const auto read_page = [&context = request.context,
                          account = request.account](const service::Bundle* last) {
    return service::list_bundles(context, account, last != nullptr ? last->newest.bundle : "",
                                 rows_in_streamed_page);
  };
  return stream_pages<service::Bundle>("bundles", read_page, describe_bundle);
}

Result<Response> list_bundle_versions(const Request& request) {
  const auto read_page = [&context = request.context, account = request.account,
                          bundle =
                              std::string(request.path("bundle"))](const store::AssetVersionRecord* last) {
    service::Page page{.limit = rows_in_streamed_page};
    if (last != nullptr) page.after = last->version;
    return service::list_asset_versions(context, account, bundle, page);
  };
  return stream_pages<store::AssetVersionRecord>(
      "versions", read_page,
      [&ids = request.ids()](const auto& version) { return describe_asset_version(version, ids); });
}

Result<Response> get_bundle_version(const Request& request) {
  const std::optional<std::int64_t> version = TRY(request.version());
  auto found = TRY(service::get_assets(request.context, request.account, request.path("bundle"), version));
  return respond(Json::object({{"version", describe_asset_version(found.record, request.ids())}})
                     .set("assets", std::move(found.content)));
}

Handler set_bundle_deprecated(bool deprecated) {
  return [deprecated](const Request& request) -> Result<Response> {
    const std::int64_t version = TRY(request.exact_version());
    const auto changed = TRY(service::set_assets_deprecated(request.context, request.account,
                                                            request.path("bundle"), version, deprecated));
    return respond(describe_asset_version(changed, request.ids()));
  };
}

Result<Response> purge_bundle_version(const Request& request) {
  const std::int64_t version = TRY(request.exact_version());
  const auto purged =
      TRY(service::purge_assets(request.context, request.account, request.path("bundle"), version));
  return respond(describe_asset_version(purged, request.ids()));
}

}  // namespace

void add_asset_routes(Router& router) {
  router.add("POST", "/v1/assets", publish_bundle, bundle_body);
  router.add("GET", "/v1/assets", list_bundles);
  router.add("GET", "/v1/assets/{bundle}", list_bundle_versions);
  router.add("GET", "/v1/assets/{bundle}/{version}", get_bundle_version);
  router.add("DELETE", "/v1/assets/{bundle}/{version}", set_bundle_deprecated(true));
  router.add("POST", "/v1/assets/{bundle}/{version}/restore", set_bundle_deprecated(false));
  router.add("POST", "/v1/assets/{bundle}/{version}/purge", purge_bundle_version, heavy_route);
}

}  // namespace otium::api
