#include "store/tables/assets.h"

#include "store/vault.h"

namespace otium::store {
namespace {

std::string select_asset_versions(std::string_view clauses) {
  return "SELECT id, bundle, version, digest, status, bytes, assets, keys, comment, published_at, purged_at "
         "FROM asset_versions WHERE account_id = $1 AND " +
         std::string(clauses);
}

AssetVersionRecord read_asset_version(Row& row) {
  AssetVersionRecord version;
  row.into(version.id, version.bundle, version.version, version.digest, version.status, version.bytes,
           version.assets, version.keys, version.comment, version.published_at, version.purged_at);
  return version;
}

}  // namespace

Id insert_asset_version(Sql& sql, Id account, const Key& key, const AssetVersionRecord& version,
                        std::string_view content) {
  const Id id = sql.insert(
      R"(
      INSERT INTO asset_versions (account_id, bundle, version, digest, status, bytes, assets, keys, comment,
                                  published_at)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING id)",
      {account, version.bundle, version.version, version.digest, version.status, version.bytes,
       version.assets, version.keys, version.comment, version.published_at});
  sql.execute("INSERT INTO asset_contents (id, sealed) VALUES ($1, $2)", {id, Bytes{key.seal(content, id)}});
  return id;
}

std::optional<AssetVersionRecord> find_asset_version(Sql& sql, Id account, std::string_view bundle,
                                                     std::int64_t version) {
  return sql.one(select_asset_versions("bundle = $2 AND version = $3"), {account, bundle, version},
                 read_asset_version);
}

std::optional<AssetVersionRecord> newest_asset_version(Sql& sql, Id account, std::string_view bundle) {
  return sql.one(select_asset_versions("bundle = $2 ORDER BY version DESC LIMIT 1"), {account, bundle},
                 read_asset_version);
}

std::optional<AssetVersionRecord> newest_published_assets(Sql& sql, Id account, std::string_view bundle) {
  return sql.one(select_asset_versions("bundle = $2 AND status = 'published' ORDER BY version DESC LIMIT 1"),
                 {account, bundle}, read_asset_version);
}

std::vector<AssetVersionRecord> list_asset_versions(Sql& sql, Id account, std::string_view bundle,
                                                    std::int64_t below, std::int64_t limit) {
  return sql.all(select_asset_versions("bundle = $2 AND version < $3 ORDER BY version DESC LIMIT $4"),
                 {account, bundle, below, limit}, read_asset_version);
}

std::vector<AssetVersionRecord> newest_of_each_bundle(Sql& sql, Id account, std::string_view after_name,
                                                      std::int64_t limit) {
  return sql.all(select_asset_versions(R"(
      (bundle, version) IN (SELECT bundle, MAX(version) FROM asset_versions WHERE account_id = $1 AND bundle > $2
                            GROUP BY bundle ORDER BY bundle LIMIT $3)
      ORDER BY bundle)"),
                 {account, after_name, limit}, read_asset_version);
}

std::optional<std::string> find_asset_content(Sql& sql, const Key& key, Id id) {
  return sql.one("SELECT sealed FROM asset_contents WHERE id = $1", {id},
                 [&](Row& row) { return unseal(key, row.next<std::string_view>(), id); });
}

std::optional<Id> find_live_run_set_pinning(Sql& sql, Id id) {
  return sql.scalar("SELECT id FROM run_sets WHERE ended_at IS NULL AND asset_version_id = $1 LIMIT 1", {id});
}

void set_asset_status(Sql& sql, Id id, std::string_view status) {
  sql.execute("UPDATE asset_versions SET status = $2 WHERE id = $1", {id, status});
}

void purge_asset_version(Sql& sql, Id id, Instant now) {
  sql.execute("UPDATE asset_versions SET status = 'purged', purged_at = $2 WHERE id = $1", {id, now});
  sql.execute("DELETE FROM asset_contents WHERE id = $1", {id});
}

}  // namespace otium::store
