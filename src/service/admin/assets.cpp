#include "service/admin/assets.h"

#include <utility>

#include <fmt/core.h>

#include "compiler/asset_bundle.h"
#include "service/admin/guards.h"
#include "service/refusals.h"

namespace otium::service {
namespace {

using store::AssetVersionRecord;

Failure unknown_bundle(std::string_view bundle) {
  return fail(Fault::not_found, "unknown_bundle", fmt::format("No asset bundle is named `{}`.", bundle));
}

Result<AssetVersionRecord> find_bundle_version(store::Sql& sql, Id account, std::string_view bundle,
                                               std::optional<std::int64_t> version) {
  const auto newest = store::newest_asset_version(sql, account, bundle);
  if (!newest) return unknown_bundle(bundle);
  if (!version) return store::newest_published_assets(sql, account, bundle).value_or(*newest);
  if (auto found = store::find_asset_version(sql, account, bundle, *version)) return *std::move(found);
  return fail(
      Fault::not_found, "unknown_bundle",
      fmt::format("The bundle `{}` has no version {}; its newest is {}.", bundle, *version, newest->version));
}

// Null once it is purged.
Json bundle_content(const Context& context, store::Sql& sql, Id account, Id version) {
  const auto content = store::find_asset_content(sql, context.vault.account_key(sql, account), version);
  return content ? parse_json(*content).value_or(Json()) : Json();
}

}  // namespace

Result<std::optional<ResolvedAssets>> newest_assets(const Context& context, Id account,
                                                    std::string_view bundle) {
  return context.database.read([&](store::Sql& sql) -> Result<std::optional<ResolvedAssets>> {
    const auto newest = store::newest_published_assets(sql, account, bundle);
    if (!newest) return std::nullopt;
    expr::Assets assets = TRY(compiler::assets_from_json(bundle_content(context, sql, account, newest->id)));
    return ResolvedAssets{newest->id, newest->bundle, newest->version, std::move(assets)};
  });
}

Result<std::vector<std::string>> find_missing_assets(const Context& context, Id account,
                                                     const plan::Plan& plan) {
  if (plan.assets.empty()) return std::vector<std::string>();
  const std::optional<ResolvedAssets> bundle = TRY(newest_assets(context, account, plan.asset_bundle));
  return compiler::missing_assets(plan, bundle ? &bundle->assets : nullptr);
}

Result<PublishedAssets> publish_assets(const Context& context, Id account, std::string_view bundle,
                                       const expr::Assets& assets, std::string_view comment,
                                       std::optional<std::int64_t> expected_version) {
  TRY(check_name("bundle", bundle));
  TRY(check_label("comment", comment));
  const std::string content = compiler::assets_to_json(assets).dump();
  AssetVersionRecord version{.bundle = std::string(bundle),
                             .digest = to_hex(sha256(content)),
                             .status = "published",
                             .bytes = std::ssize(content),
                             .assets = std::ssize(assets),
                             .keys = static_cast<std::int64_t>(compiler::count_keys(assets)),
                             .comment = std::string(comment),
                             .published_at = context.now()};
  return context.database.write([&](store::Sql& sql) -> Result<PublishedAssets> {
    sql.lock("account", account);
    const AssetVersionRecord newest =
        store::newest_asset_version(sql, account, bundle).value_or(AssetVersionRecord{});
    const bool created = newest.digest != version.digest || newest.purged_at;
    if (created) {
      TRY(check_newest_version("bundle", bundle, newest.version, expected_version));
      version.version = newest.version + 1;
      version.id = store::insert_asset_version(sql, account, context.vault.account_key(sql, account), version,
                                               content);
    }
    return PublishedAssets{created ? version : newest, created};
  });
}

Result<std::vector<Bundle>> list_bundles(const Context& context, Id account, std::string_view after_name,
                                         std::int64_t limit) {
  return context.database.read([&](store::Sql& sql) {
    std::vector<Bundle> bundles;
    for (const AssetVersionRecord& newest : store::newest_of_each_bundle(sql, account, after_name, limit)) {
      const auto in_use =
          newest.status == "published" ? newest : store::newest_published_assets(sql, account, newest.bundle);
      bundles.push_back({newest, in_use ? std::optional(in_use->version) : std::nullopt});
    }
    return bundles;
  });
}

Result<std::vector<AssetVersionRecord>> list_asset_versions(const Context& context, Id account,
                                                            std::string_view bundle, const Page& page) {
  return context.database.read([&](store::Sql& sql) -> Result<std::vector<AssetVersionRecord>> {
    auto versions = store::list_asset_versions(sql, account, bundle, page.below(), page.limit);
    if (versions.empty() && !page.after) return unknown_bundle(bundle);
    return versions;
  });
}

Result<AssetVersion> get_assets(const Context& context, Id account, std::string_view bundle,
                                std::optional<std::int64_t> version) {
  return context.database.read([&](store::Sql& sql) -> Result<AssetVersion> {
    const AssetVersionRecord found = TRY(find_bundle_version(sql, account, bundle, version));
    return AssetVersion{found, bundle_content(context, sql, account, found.id)};
  });
}

Result<AssetVersionRecord> set_assets_deprecated(const Context& context, Id account, std::string_view bundle,
                                                 std::int64_t version, bool deprecated) {
  return context.database.write([&](store::Sql& sql) -> Result<AssetVersionRecord> {
    sql.lock("account", account);
    AssetVersionRecord found = TRY(find_bundle_version(sql, account, bundle, version));
    if (found.purged_at) {
      return fail(Fault::conflict, "content_purged",
                  fmt::format("{}@{} is purged. To use its content, publish it again.", bundle, version));
    }
    found.status = deprecated ? "deprecated" : "published";
    store::set_asset_status(sql, found.id, found.status);
    return found;
  });
}

Result<AssetVersionRecord> purge_assets(const Context& context, Id account, std::string_view bundle,
                                        std::int64_t version) {
  AssetVersionRecord purged =
      TRY(context.database.write_to_free_space([&](store::Sql& sql) -> Result<AssetVersionRecord> {
        sql.lock("account", account);
        const AssetVersionRecord found = TRY(find_bundle_version(sql, account, bundle, version));
        if (const std::optional<Id> run_set = store::find_live_run_set_pinning(sql, found.id)) {
          return fail(Fault::conflict, "asset_version_in_use",
                      fmt::format("{}@{} is pinned by the run set {}. Wait for its end, or cancel it.",
                                  bundle, version, context.vault.ids().encode(IdKind::run_set, *run_set)));
        }
        store::purge_asset_version(sql, found.id, found.purged_at.value_or(context.now()));
        return find_bundle_version(sql, account, bundle, version);
      }));
  // Also on a second purge, so that one whose scrub failed can be repeated.
  TRY(context.database.scrub("asset_contents"));
  return purged;
}

}  // namespace otium::service
