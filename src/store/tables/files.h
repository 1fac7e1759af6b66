#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "store/sql/sql.h"

namespace otium::store {

struct FileRecord {
  Id id = 0;
  Id account = 0;
  std::string purpose;
  std::string filename;
  std::int64_t bytes = 0;
  std::optional<Id> run_set;  // set: it has no chunks, and its content is that run set's results
  bool errors = false;        // the error file of an ordinary batch
  Instant created_at;
  std::optional<Instant> expires_at;
};

// These see only files that are complete and have not expired.
std::optional<FileRecord> find_file(Sql& sql, Id account, Id file, Instant now);
struct FileQuery {
  std::optional<std::string_view> purpose;
  bool oldest_first = false;
  std::optional<Id> after;
  std::int64_t limit = 0;
};
std::vector<FileRecord> list_files(Sql& sql, Id account, const FileQuery& query, Instant now);

// A file begins hidden, and counts as abandoned once `abandoned_at` has passed. `extend_upload` is
// false when it has been taken for abandoned.
Id begin_file(Sql& sql, Id account, Instant now, Instant abandoned_at);
bool extend_upload(Sql& sql, Id file, Instant abandoned_at);
void complete_file(Sql& sql, const FileRecord& file);

Id chunk_id(Id file, std::int64_t position);
void insert_chunk(Sql& sql, Id chunk, std::string_view sealed);
std::optional<std::string> find_chunk(Sql& sql, Id chunk);

// Deleting a file hides it at once; its chunks then go a few at a time.
void hide_file(Sql& sql, Id file);
void hide_unfinished_uploads(Sql& sql);
std::optional<Id> find_file_to_erase(Sql& sql, Instant now);  // deleted, expired or abandoned
void erase_part_of_file(Sql& sql, Id file, Instant now);      // the row goes with the last part

}  // namespace otium::store
