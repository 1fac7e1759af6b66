#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/assets.h"
#include "plan/plan.h"
#include "service/context.h"
#include "service/paging.h"
#include "store/tables/assets.h"

namespace otium::service {

struct ResolvedAssets {
  Id id = 0;  // of its row in asset_versions
  std::string bundle;
  std::int64_t version = 0;
  expr::Assets assets;
};

// The newest version with status `published`, if there is one. It can be purged until a run set pins it, so
// the write that pins it takes the account's lock and checks that it is still there.
Result<std::optional<ResolvedAssets>> newest_assets(const Context& context, Id account,
                                                    std::string_view bundle);

// A sentence for each of the plan's assets that a batch submitted now would be refused for.
Result<std::vector<std::string>> find_missing_assets(const Context& context, Id account,
                                                     const plan::Plan& plan);

struct PublishedAssets {
  store::AssetVersionRecord version;
  bool created = false;  // false when the newest version already had this content
};

// `expected_version` is as for `check_newest_version`. It is not checked when nothing would be created.
Result<PublishedAssets> publish_assets(const Context& context, Id account, std::string_view bundle,
                                       const expr::Assets& assets, std::string_view comment = {},
                                       std::optional<std::int64_t> expected_version = {});

struct Bundle {
  store::AssetVersionRecord newest;
  std::optional<std::int64_t> version_in_use;  // that a new batch would pin
};

// By name.
Result<std::vector<Bundle>> list_bundles(const Context& context, Id account, std::string_view after_name,
                                         std::int64_t limit);

// Newest first; `page.after` is a version's number.
Result<std::vector<store::AssetVersionRecord>> list_asset_versions(const Context& context, Id account,
                                                                   std::string_view bundle, const Page& page);

struct AssetVersion {
  store::AssetVersionRecord record;
  Json content;  // null once it is purged
};

// Without a version: the one that a new batch would pin, or the newest when none is published.
Result<AssetVersion> get_assets(const Context& context, Id account, std::string_view bundle,
                                std::optional<std::int64_t> version);
Result<store::AssetVersionRecord> set_assets_deprecated(const Context& context, Id account,
                                                        std::string_view bundle, std::int64_t version,
                                                        bool deprecated);
Result<store::AssetVersionRecord> purge_assets(const Context& context, Id account, std::string_view bundle,
                                               std::int64_t version);

}  // namespace otium::service
