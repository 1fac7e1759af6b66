#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "store/sql/sql.h"

namespace otium::store {

struct AccountRecord {
  Id id = 0;
  std::string name;
  std::optional<Money> balance;  // absent: spending is recorded, but no balance limits it
  std::optional<Money> monthly_limit;
  Money reserved;
  Money spent_this_month;
  Instant created_at;
};

Id insert_account(Sql& sql, std::string_view name, std::string_view wrapped_key, Instant now);
std::optional<Id> find_first_account(Sql& sql);
std::optional<AccountRecord> find_account(Sql& sql, Id account, Instant now);
std::vector<AccountRecord> list_accounts(Sql& sql, Id after, std::int64_t limit, Instant now);

// Writes the name, the balance and the limit. The caller holds the account's lock.
void update_account(Sql& sql, const AccountRecord& account);

// The hash of the request that was carried out under an idempotency key, if one was.
std::optional<std::string> find_idempotent_request(Sql& sql, Id account, std::string_view key_hash);
void insert_idempotent_request(Sql& sql, Id account, std::string_view key_hash,
                               std::string_view request_hash);

}  // namespace otium::store
