#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/crypto.h"
#include "base/ids.h"
#include "store/sql/sql.h"

namespace otium::store {

struct AssetVersionRecord {
  Id id = 0;
  std::string bundle;
  std::int64_t version = 0;  // they count from 1 and are never deleted
  std::string digest;
  std::string status;  // published, deprecated or purged
  std::int64_t bytes = 0;
  std::int64_t assets = 0;
  std::int64_t keys = 0;
  std::string comment;
  Instant published_at;
  std::optional<Instant> purged_at;
};

Id insert_asset_version(Sql& sql, Id account, const Key& key, const AssetVersionRecord& version,
                        std::string_view content);

std::optional<AssetVersionRecord> find_asset_version(Sql& sql, Id account, std::string_view bundle,
                                                     std::int64_t version);
std::optional<AssetVersionRecord> newest_asset_version(Sql& sql, Id account, std::string_view bundle);
std::optional<AssetVersionRecord> newest_published_assets(Sql& sql, Id account, std::string_view bundle);
// Newest first, from the version before `below`.
std::vector<AssetVersionRecord> list_asset_versions(Sql& sql, Id account, std::string_view bundle,
                                                    std::int64_t below, std::int64_t limit);
std::vector<AssetVersionRecord> newest_of_each_bundle(Sql& sql, Id account, std::string_view after_name,
                                                      std::int64_t limit);

std::optional<std::string> find_asset_content(Sql& sql, const Key& key, Id id);  // nullopt once purged
std::optional<Id> find_live_run_set_pinning(Sql& sql, Id id);

void set_asset_status(Sql& sql, Id id, std::string_view status);
void purge_asset_version(Sql& sql, Id id, Instant now);

}  // namespace otium::store
