#include "store/sql/store_copy.h"

#include <deque>
#include <vector>

#include <fmt/format.h>

#include "store/sql/sqlite_connection.h"

namespace otium::store {
namespace {

constexpr std::size_t bytes_copied_at_once = std::size_t{4} << 20;

std::vector<std::string> list_texts(Sql& sql, std::string_view statement, Values values = {}) {
  return sql.all(statement, values, [](Row& row) { return row.next<std::string>(); });
}

// Owns copies of rows from one table of the source, until there are enough to insert in one statement.
class RowBuffer {
 public:
  RowBuffer(Sql& source, const std::string& table)
      : table_(table),
        names_(list_texts(source, "SELECT name FROM pragma_table_info($1)", {table})),
        types_(list_texts(source, "SELECT type FROM pragma_table_info($1)", {table})) {}

  bool is_full() const { return bytes_ + cells_.size() * sizeof(Value) >= bytes_copied_at_once; }

  void add(Row& row) {
    for (const std::string& type : types_) cells_.push_back(copy_cell(row, type));
  }

  void flush_to(Sql& destination) {
    destination.insert_rows(table_, std::vector<std::string_view>(names_.begin(), names_.end()), cells_);
    cells_.clear();
    kept_.clear();
    bytes_ = 0;
  }

 private:
  Value copy_cell(Row& row, std::string_view type) {
    if (type != "TEXT" && type != "BLOB") return row.next<std::optional<std::int64_t>>();
    const auto content = row.next<std::optional<std::string_view>>();
    if (!content) return {};
    bytes_ += content->size();
    const std::string& kept = kept_.emplace_back(*content);
    return type == "TEXT" ? Value(kept) : Value(Bytes{kept});
  }

  std::string table_;
  std::vector<std::string> names_;
  std::vector<std::string> types_;
  std::vector<Value> cells_;
  std::deque<std::string> kept_;
  std::size_t bytes_ = 0;
};

std::int64_t copy_table(Sql& source, Sql& destination, const std::string& table) {
  destination.execute(fmt::format("DELETE FROM {}", table));  // what the migrations put there
  RowBuffer rows(source, table);
  std::int64_t count = 0;
  source.each(fmt::format("SELECT * FROM {}", table), {}, [&](Row& row) {
    rows.add(row);
    ++count;
    if (rows.is_full()) rows.flush_to(destination);
  });
  rows.flush_to(destination);
  return count;
}

// Continues each sequence from the last key that was given out. The largest key in use would not do, since
// the id of something deleted must never be given again.
void copy_key_sequences(Sql& source, Sql& destination) {
  source.each("SELECT name, seq FROM sqlite_sequence WHERE seq > 0", {}, [&](Row& row) {
    destination.execute("SELECT setval(pg_get_serial_sequence($1, 'id'), $2)",
                        {row.next<std::string_view>(), row.next<std::int64_t>()});
  });
}

Result<std::int64_t> copy_store(Sql& source, Sql& destination) {
  destination.execute("LOCK TABLE settings");  // a server that starts meanwhile waits for the copy
  if (destination.scalar("SELECT 1 FROM settings LIMIT 1")) {
    return fail(Fault::conflict, "store_not_empty",
                "that PostgreSQL database already holds an Otium store; copy into an empty one");
  }
  std::int64_t rows = 0;
  for (const std::string& table : list_texts(
           source, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'")) {
    rows += copy_table(source, destination, table);
  }
  copy_key_sequences(source, destination);
  return rows;
}

}  // namespace

Result<> back_up_sqlite(const std::string& source, const std::string& destination) try {
  SqliteConnection connection(source);
  // The second setting applies to the copy, which can then shrink even if the source cannot.
  connection.run_script("PRAGMA synchronous = FULL; PRAGMA auto_vacuum = INCREMENTAL");
  connection.execute("VACUUM INTO $1", {destination});
  return {};
} catch (const Abort& abort) {
  return Failure(abort.error);
}

Result<std::int64_t> copy_to_postgres(Database& sqlite, Database& postgres) {
  return sqlite.read([&](Sql& source) {
    return postgres.write([&](Sql& destination) { return copy_store(source, destination); });
  });
}

}  // namespace otium::store
