#include "store/sql/sqlite_connection.h"

#include <sqlite3.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fmt/core.h>

namespace otium::store {
namespace {

constexpr int busy_timeout_milliseconds = 10'000;
constexpr std::size_t rows_in_one_insert = 16;

// Counting every allocation takes a global lock, and nothing here reads the count.
int configure_sqlite() noexcept { return sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }
[[maybe_unused]] const int sqlite_is_configured = configure_sqlite();

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

 private:
  bool is_null(int column) const override { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }
  std::int64_t integer(int column) const override { return sqlite3_column_int64(statement_, column); }
  std::string_view bytes(int column) const override {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
  }

  sqlite3_stmt* statement_;
};

int bind(sqlite3_stmt* statement, int position, const Value& value) {
  // SQLite takes a null pointer for NULL, even with a length of zero.
  const auto start = [](std::string_view text) { return text.empty() ? "" : text.data(); };
  return std::visit(
      Match{[&](std::monostate) { return sqlite3_bind_null(statement, position); },
            [&](std::int64_t number) { return sqlite3_bind_int64(statement, position, number); },
            [&](std::string_view text) {
              return sqlite3_bind_text64(statement, position, start(text), text.size(), SQLITE_STATIC,
                                         SQLITE_UTF8);
            },
            [&](Bytes bytes) {
              return sqlite3_bind_blob64(statement, position, start(bytes.data), bytes.data.size(),
                                         SQLITE_STATIC);
            }},
      value.held);
}

}  // namespace

void SqliteConnection::Close::operator()(sqlite3* handle) const { sqlite3_close(handle); }
void SqliteConnection::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

SqliteConnection::SqliteConnection(const std::string& path) {
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(
      path.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check(status);
  sqlite3_busy_timeout(handle, busy_timeout_milliseconds);
}

void SqliteConnection::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  // sqlite3_system_errno misses a write that fails during COMMIT.
  const int cause = sqlite3_extended_errcode(handle_.get()) == SQLITE_IOERR_WRITE ? errno : 0;
  if (status == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG) {
    throw Abort{
        {Fault::unavailable, "disk_full", "the server's disk is full; work goes on when there is room"}};
  }
  const bool is_transient = status == SQLITE_IOERR || status == SQLITE_BUSY || status == SQLITE_CANTOPEN;
  throw Abort{{is_transient ? Fault::unavailable : Fault::internal,
               is_transient ? "store_unavailable" : "store_error",
               fmt::format("SQLite: {}", sqlite3_errmsg(handle_.get()))}};
}

sqlite3_stmt* SqliteConnection::prepare(std::string_view statement) {
  if (const auto known = statements_.find(statement); known != statements_.end()) return known->second.get();
  // To SQLite $2 is a name; ?2 is the second parameter.
  std::string text(statement);
  std::ranges::replace(text, '$', '?');
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v3(handle_.get(), text.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &prepared, nullptr));
  statements_[std::string(statement)].reset(prepared);
  return prepared;
}

void SqliteConnection::step_through(sqlite3_stmt* statement, std::span<const Value> values,
                                    const RowReader& reader) {
  ensure(sqlite3_stmt_busy(statement) == 0, "a reader does not run the statement that it is reading");
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> reset_at_exit(statement, sqlite3_reset);
  for (int position = 0; const Value& value : values) check(bind(statement, ++position, value));
  int status = sqlite3_step(statement);
  for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
    SqliteRow row(statement);
    if (reader) reader(row);
  }
  check(status);
}

std::int64_t SqliteConnection::run(std::string_view statement, std::span<const Value> values,
                                   const RowReader& reader) {
  step_through(prepare(statement), values, reader);
  return sqlite3_changes64(handle_.get());
}

// Any failure rolls the whole transaction back. OR ROLLBACK tells SQLite so, which spares it from keeping
// what it would need to undo the one statement.
void SqliteConnection::insert_rows(std::string_view table, std::span<const std::string_view> columns,
                                   std::span<const Value> cells) {
  std::string names;
  std::string row;
  for (const std::string_view column : columns) {
    names.append(names.empty() ? "" : ",").append(column);
    row += row.empty() ? "?" : ",?";
  }
  for (const std::size_t rows_at_once : {rows_in_one_insert, std::size_t{1}}) {
    const std::size_t width = rows_at_once * columns.size();
    if (cells.size() < width) continue;
    std::string text = fmt::format("INSERT OR ROLLBACK INTO {} ({}) VALUES ({})", table, names, row);
    for (std::size_t count = 1; count < rows_at_once; ++count) text.append(",(").append(row).append(")");
    sqlite3_stmt* statement = prepare(text);
    for (; cells.size() >= width; cells = cells.subspan(width))
      step_through(statement, cells.first(width), {});
  }
}

void SqliteConnection::update_rows(std::string_view table, std::span<const std::string_view> columns,
                                   std::span<const Value> cells) {
  std::string assignments;
  for (std::size_t index = 1; index < columns.size(); ++index) {
    assignments += fmt::format("{}{} = ?{}", index > 1 ? ", " : "", columns[index], index + 1);
  }
  sqlite3_stmt* statement =
      prepare(fmt::format("UPDATE OR ROLLBACK {} SET {} WHERE {} = ?1", table, assignments, columns[0]));
  for (; !cells.empty(); cells = cells.subspan(columns.size()))
    step_through(statement, cells.first(columns.size()), {});
}

// A row that shrinks leaves a gap in its page, which only a row with a neighbouring id could fill, and ids
// only grow. Moving the rows below zero and back deletes and inserts them, which frees whole pages.
void SqliteConnection::repack(std::string_view table, std::int64_t first, std::int64_t last) {
  execute(fmt::format("UPDATE {} SET id = id - $2 - 1 WHERE id BETWEEN $1 AND $2", table), {first, last});
  execute(fmt::format("UPDATE {} SET id = id + $1 + 1 WHERE id < 0", table), {last});
}

void SqliteConnection::run_script(const std::string& script) {
  check(sqlite3_exec(handle_.get(), script.c_str(), nullptr, nullptr, nullptr));
}

void SqliteConnection::roll_back() noexcept {
  if (sqlite3_get_autocommit(handle_.get()) == 0)
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace otium::store
