#include "store/tables/accounts.h"

namespace otium::store {
namespace {

// $1 is the start of this month.
std::string select_accounts(std::string_view clauses) {
  return "SELECT id, name, balance, monthly_limit, reserved, CASE WHEN month = $1 THEN spent ELSE 0 END, "
         "created_at FROM accounts " +
         std::string(clauses);
}

AccountRecord read_account_record(Row& row) {
  AccountRecord account;
  row.into(account.id, account.name, account.balance, account.monthly_limit, account.reserved,
           account.spent_this_month, account.created_at);
  return account;
}

}  // namespace

Id insert_account(Sql& sql, std::string_view name, std::string_view wrapped_key, Instant now) {
  return sql.insert("INSERT INTO accounts (name, wrapped_key, created_at) VALUES ($1, $2, $3) RETURNING id",
                    {name, Bytes{wrapped_key}, now});
}

std::optional<Id> find_first_account(Sql& sql) { return sql.scalar("SELECT MIN(id) FROM accounts"); }

std::optional<AccountRecord> find_account(Sql& sql, Id account, Instant now) {
  return sql.one(select_accounts("WHERE id = $2"), {start_of_month(now), account}, read_account_record);
}

std::vector<AccountRecord> list_accounts(Sql& sql, Id after, std::int64_t limit, Instant now) {
  return sql.all(select_accounts("WHERE id > $2 ORDER BY id LIMIT $3"), {start_of_month(now), after, limit},
                 read_account_record);
}

void update_account(Sql& sql, const AccountRecord& account) {
  sql.execute("UPDATE accounts SET name = $2, balance = $3, monthly_limit = $4 WHERE id = $1",
              {account.id, account.name, account.balance, account.monthly_limit});
}

std::optional<std::string> find_idempotent_request(Sql& sql, Id account, std::string_view key_hash) {
  return sql.scalar<std::string>(
      "SELECT request_hash FROM idempotency_keys WHERE account_id = $1 AND key_hash = $2",
      {account, key_hash});
}

void insert_idempotent_request(Sql& sql, Id account, std::string_view key_hash,
                               std::string_view request_hash) {
  sql.execute("INSERT INTO idempotency_keys (account_id, key_hash, request_hash) VALUES ($1, $2, $3)",
              {account, key_hash, request_hash});
}

}  // namespace otium::store
