#pragma once

#include <map>
#include <memory>
#include <string>

#include "store/sql/sql.h"

struct sqlite3;
struct sqlite3_stmt;

namespace otium::store {

// One connection, for one thread at a time.
class SqliteConnection final : public Sql {
 public:
  explicit SqliteConnection(const std::string& path);

  std::int64_t run(std::string_view statement, std::span<const Value> values,
                   const RowReader& reader) override;
  void insert_rows(std::string_view table, std::span<const std::string_view> columns,
                   std::span<const Value> cells) override;
  void update_rows(std::string_view table, std::span<const std::string_view> columns,
                   std::span<const Value> cells) override;
  void repack(std::string_view table, std::int64_t first, std::int64_t last) override;
  void lock(std::string_view, std::int64_t) override {}

  void run_script(const std::string& script);
  void roll_back() noexcept;
  static bool is_usable() { return true; }

 private:
  struct Close {
    void operator()(sqlite3* handle) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  void check(int status) const;
  sqlite3_stmt* prepare(std::string_view statement);
  void step_through(sqlite3_stmt* statement, std::span<const Value> values, const RowReader& reader);

  std::unique_ptr<sqlite3, Close> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Close>, std::less<>> statements_;
};

}  // namespace otium::store
