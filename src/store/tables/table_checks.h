#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/sql/sql.h"
#include "store/vault.h"

// Batches whose tables are checked in the background. The row goes in the transaction that accepts the run
// set, which takes over its id. That of a batch that failed or was cancelled stays until retention.
namespace otium::store {

struct TableCheck {
  enum class State : std::uint8_t { validating, failed, cancelled };  // these numbers are stored

  Id id = 0;
  Id account = 0;
  std::string request_key;
  State state = State::validating;
  Instant created_at;
  std::optional<Instant> ended_at;
  std::int64_t claims = 0;  // only whoever made the latest may end it
  Json content;             // the request, and then its errors too
};

// Gives its id.
Id insert_table_check(Sql& sql, Vault& vault, const TableCheck& check);

// Those that `clause` picks, as for `select_run_sets`.
std::vector<TableCheck> select_table_checks(Sql& sql, Vault& vault, std::string_view clause, Values values);

// The next that nobody is working on. Accounts take turns, from the one after `last_account`.
std::optional<Id> find_due_table_check(Sql& sql, Id last_account, Instant now);
std::optional<TableCheck> claim_table_check(Sql& sql, Vault& vault, Id id, Instant now, Instant until);

// Each of these is false when it has ended or been claimed again.
bool keep_table_check(Sql& sql, const TableCheck& check, Instant until);
bool fail_table_check(Sql& sql, Vault& vault, const TableCheck& check, Instant now);  // stores its content
bool finish_table_check(Sql& sql, const TableCheck& check);

void cancel_table_check(Sql& sql, Id account, Id id, Instant now);  // unless it has ended
void release_table_checks(Sql& sql);
std::optional<Id> find_old_table_check(Sql& sql, Instant ended_before);
void delete_table_check(Sql& sql, Id id);

}  // namespace otium::store
