#include "store/tables/table_checks.h"

#include <fmt/core.h>

#include "store/tables/run_sets.h"

namespace otium::store {
namespace {

std::string seal_check(Sql& sql, Vault& vault, const TableCheck& check, Id id) {
  return vault.account_key(sql, check.account).seal(check.content.dump(), id);
}

}  // namespace

// Neither database gives the id of a deleted run set to another.
Id insert_table_check(Sql& sql, Vault& vault, const TableCheck& check) {
  const Id id = insert_run_set(sql, {.account = check.account});
  sql.execute("DELETE FROM run_sets WHERE id = $1", {id});
  sql.execute(
      "INSERT INTO table_checks (id, account_id, request_key, created_at, sealed) VALUES ($1, $2, $3, $4, "
      "$5)",
      {id, check.account, check.request_key, check.created_at, Bytes{seal_check(sql, vault, check, id)}});
  return id;
}

std::vector<TableCheck> select_table_checks(Sql& sql, Vault& vault, std::string_view clause, Values values) {
  const std::string select = fmt::format(
      "SELECT id, account_id, request_key, state, created_at, ended_at, claims, sealed FROM table_checks "
      "WHERE {}",
      clause);
  return sql.all(select, values, [&](Row& row) {
    TableCheck check;
    row.into(check.id, check.account, check.request_key, check.state, check.created_at, check.ended_at,
             check.claims);
    const auto sealed = row.next<std::string>();
    check.content = parse_json(vault.account_key(sql, check.account).open(sealed, check.id).value_or(""))
                        .value_or(Json());
    return check;
  });
}

std::optional<Id> find_due_table_check(Sql& sql, Id last_account, Instant now) {
  return sql.scalar(R"(SELECT id FROM table_checks WHERE ended_at IS NULL AND claimed_until <= $2
                       ORDER BY account_id <= $1, account_id, id LIMIT 1)",
                    {last_account, now});
}

std::optional<TableCheck> claim_table_check(Sql& sql, Vault& vault, Id id, Instant now, Instant until) {
  const std::int64_t claimed = sql.execute(R"(UPDATE table_checks SET claims = claims + 1, claimed_until = $3
                                              WHERE id = $1 AND ended_at IS NULL AND claimed_until <= $2)",
                                           {id, now, until});
  if (claimed == 0) return std::nullopt;
  return select_table_checks(sql, vault, "id = $1", {id}).at(0);
}

bool keep_table_check(Sql& sql, const TableCheck& check, Instant until) {
  return sql.execute(
             "UPDATE table_checks SET claimed_until = $3 WHERE id = $1 AND claims = $2 AND ended_at IS NULL",
             {check.id, check.claims, until}) == 1;
}

bool fail_table_check(Sql& sql, Vault& vault, const TableCheck& check, Instant now) {
  return sql.execute(R"(UPDATE table_checks SET state = $3, ended_at = $4, sealed = $5
                        WHERE id = $1 AND claims = $2 AND ended_at IS NULL)",
                     {check.id, check.claims, TableCheck::State::failed, now,
                      Bytes{seal_check(sql, vault, check, check.id)}}) == 1;
}

bool finish_table_check(Sql& sql, const TableCheck& check) {
  return sql.execute("DELETE FROM table_checks WHERE id = $1 AND claims = $2 AND ended_at IS NULL",
                     {check.id, check.claims}) == 1;
}

void cancel_table_check(Sql& sql, Id account, Id id, Instant now) {
  sql.execute(
      "UPDATE table_checks SET state = $3, ended_at = $4 WHERE account_id = $1 AND id = $2 AND ended_at IS "
      "NULL",
      {account, id, TableCheck::State::cancelled, now});
}

void release_table_checks(Sql& sql) {
  sql.execute("UPDATE table_checks SET claimed_until = 0 WHERE ended_at IS NULL");
}

std::optional<Id> find_old_table_check(Sql& sql, Instant ended_before) {
  return sql.scalar("SELECT min(id) FROM table_checks WHERE ended_at <= $1", {ended_before});
}

void delete_table_check(Sql& sql, Id id) { sql.execute("DELETE FROM table_checks WHERE id = $1", {id}); }

}  // namespace otium::store
