#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "store/sql/sql.h"

namespace otium::store {

struct ApiKeyRecord {
  Id id = 0;
  std::string name;
  std::string hint;  // enough of the secret to recognise it
  Instant created_at;
  std::optional<Instant> revoked_at;
};

Id insert_api_key(Sql& sql, Id account, const ApiKeyRecord& key, std::string_view hash);
std::optional<Id> find_account_by_key(Sql& sql, std::string_view hash);  // unless it is revoked
std::vector<ApiKeyRecord> list_api_keys(Sql& sql, Id account, Id below, std::int64_t limit);
std::optional<ApiKeyRecord> revoke_api_key(Sql& sql, Id account, Id key, Instant now);

}  // namespace otium::store
