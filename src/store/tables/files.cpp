#include "store/tables/files.h"

#include <limits>

#include <fmt/core.h>

namespace otium::store {
namespace {

constexpr int chunk_position_bits = 16;
// Freed pages are overwritten through the log, so this many chunks must fit in the smallest reserve.
constexpr std::int64_t chunks_erased_at_once = 2;

// A file that must be erased has this for `expires_at`, so that no clock can take it for alive.
constexpr Instant expired_for_good{};

// $1 is the account and $2 the time.
std::string select_visible_files(std::string_view clauses) {
  return "SELECT id, account_id, purpose, filename, bytes, run_set_id, errors, created_at, expires_at FROM "
         "files "
         "WHERE account_id = $1 AND complete = 1 AND (expires_at IS NULL OR expires_at > $2) " +
         std::string(clauses);
}

FileRecord read_file_record(Row& row) {
  FileRecord file;
  row.into(file.id, file.account, file.purpose, file.filename, file.bytes, file.run_set, file.errors,
           file.created_at, file.expires_at);
  return file;
}

}  // namespace

std::optional<FileRecord> find_file(Sql& sql, Id account, Id file, Instant now) {
  return sql.one(select_visible_files("AND id = $3"), {account, now, file}, read_file_record);
}

std::vector<FileRecord> list_files(Sql& sql, Id account, const FileQuery& query, Instant now) {
  const std::string clauses =
      fmt::format("AND ($3 = '' OR purpose = $3) AND {} LIMIT $5",
                  query.oldest_first ? "id > $4 ORDER BY id" : "id < $4 ORDER BY id DESC");
  const Id bound = query.after.value_or(query.oldest_first ? 0 : std::numeric_limits<Id>::max());
  return sql.all(select_visible_files(clauses),
                 {account, now, query.purpose.value_or(""), bound, query.limit}, read_file_record);
}

Id begin_file(Sql& sql, Id account, Instant now, Instant abandoned_at) {
  return sql.insert(
      "INSERT INTO files (account_id, purpose, filename, bytes, complete, created_at, expires_at) "
      "VALUES ($1, '', '', 0, 0, $2, $3) RETURNING id",
      {account, now, abandoned_at});
}

bool extend_upload(Sql& sql, Id file, Instant abandoned_at) {
  return sql.execute("UPDATE files SET expires_at = $2 WHERE id = $1 AND expires_at > $3",
                     {file, abandoned_at, expired_for_good}) == 1;
}

void complete_file(Sql& sql, const FileRecord& file) {
  sql.execute(
      "UPDATE files SET complete = 1, purpose = $2, filename = $3, bytes = $4, created_at = $5, "
      "expires_at = $6 WHERE id = $1",
      {file.id, file.purpose, file.filename, file.bytes, file.created_at, file.expires_at});
}

Id chunk_id(Id file, std::int64_t position) { return (file << chunk_position_bits) + position; }

void insert_chunk(Sql& sql, Id chunk, std::string_view sealed) {
  sql.execute("INSERT INTO file_chunks (id, sealed) VALUES ($1, $2)", {chunk, Bytes{sealed}});
}

std::optional<std::string> find_chunk(Sql& sql, Id chunk) {
  return sql.scalar<std::string>("SELECT sealed FROM file_chunks WHERE id = $1", {chunk});
}

void hide_file(Sql& sql, Id file) {
  sql.execute("UPDATE files SET complete = 0, expires_at = $2 WHERE id = $1", {file, expired_for_good});
}

void hide_unfinished_uploads(Sql& sql) {
  sql.execute("UPDATE files SET expires_at = $1 WHERE complete = 0 AND expires_at > $1", {expired_for_good});
}

std::optional<Id> find_file_to_erase(Sql& sql, Instant now) {
  return sql.scalar("SELECT id FROM files WHERE expires_at <= $1 ORDER BY expires_at LIMIT 1", {now});
}

void erase_part_of_file(Sql& sql, Id file, Instant now) {
  // Once a part is gone, neither a late upload nor a clock that steps back may revive the file.
  const bool has_expired =
      sql.execute("UPDATE files SET complete = 0, expires_at = $3 WHERE id = $1 AND expires_at <= $2",
                  {file, now, expired_for_good}) == 1;
  if (!has_expired) return;
  const std::int64_t erased = sql.execute(
      "DELETE FROM file_chunks WHERE id IN "
      "(SELECT id FROM file_chunks WHERE id >= $1 AND id < $2 ORDER BY id LIMIT $3)",
      {chunk_id(file, 0), chunk_id(file + 1, 0), chunks_erased_at_once});
  if (erased < chunks_erased_at_once) sql.execute("DELETE FROM files WHERE id = $1", {file});
}

}  // namespace otium::store
