#include "store/tables/api_keys.h"

namespace otium::store {
namespace {

ApiKeyRecord read_api_key(Row& row) {
  ApiKeyRecord key;
  row.into(key.id, key.name, key.hint, key.created_at, key.revoked_at);
  return key;
}

}  // namespace

Id insert_api_key(Sql& sql, Id account, const ApiKeyRecord& key, std::string_view hash) {
  return sql.insert(
      R"(INSERT INTO api_keys (account_id, name, hash, hint, created_at)
         VALUES ($1, $2, $3, $4, $5) RETURNING id)",
      {account, key.name, Bytes{hash}, key.hint, key.created_at});
}

std::optional<Id> find_account_by_key(Sql& sql, std::string_view hash) {
  return sql.scalar("SELECT account_id FROM api_keys WHERE hash = $1 AND revoked_at IS NULL", {Bytes{hash}});
}

std::vector<ApiKeyRecord> list_api_keys(Sql& sql, Id account, Id below, std::int64_t limit) {
  return sql.all(
      "SELECT id, name, hint, created_at, revoked_at FROM api_keys WHERE account_id = $1 AND id < $2 "
      "ORDER BY id DESC LIMIT $3",
      {account, below, limit}, read_api_key);
}

std::optional<ApiKeyRecord> revoke_api_key(Sql& sql, Id account, Id key, Instant now) {
  return sql.one(
      "UPDATE api_keys SET revoked_at = COALESCE(revoked_at, $3) WHERE account_id = $1 AND id = $2 "
      "RETURNING id, name, hint, created_at, revoked_at",
      {account, key, now}, read_api_key);
}

}  // namespace otium::store
