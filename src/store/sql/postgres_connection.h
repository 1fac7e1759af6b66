#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <unordered_map>

#include "store/sql/postgres_binary.h"
#include "store/sql/sql.h"

struct pg_conn;
struct pg_result;

namespace otium::store {

// One connection, for one thread at a time.
class PostgresConnection final : public Sql {
 public:
  // Of the URL's hosts and their addresses, prefers one that takes writes. Throws Abort if none answers.
  explicit PostgresConnection(const std::string& url);
  static bool is_well_formed(const std::string& url);

  std::int64_t run(std::string_view statement, std::span<const Value> values,
                   const RowReader& reader) override;
  void insert_rows(std::string_view table, std::span<const std::string_view> columns,
                   std::span<const Value> cells) override;
  void update_rows(std::string_view table, std::span<const std::string_view> columns,
                   std::span<const Value> cells) override;
  void repack(std::string_view, std::int64_t, std::int64_t) override {}
  void lock(std::string_view name, std::int64_t id) override;

  void run_script(const std::string& script);
  void begin(const std::string& script);  // `script` starts a transaction
  void roll_back() noexcept;
  bool is_usable() const;  // for another transaction

  // Whether its server refuses writes, as a primary does once it has been replaced.
  bool is_read_only() const { return is_read_only_; }

 private:
  struct Close {
    void operator()(pg_conn* handle) const;
    void operator()(pg_result* reply) const;
  };
  using Reply = std::unique_ptr<pg_result, Close>;

  static std::unique_ptr<pg_conn, Close> connect(const std::string& url, const char* target_session);
  Reply checked(pg_result* reply);
  const std::string& prepare(std::string_view statement, std::span<const binary::Parameter> parameters);
  Reply send(std::string_view statement, std::span<const binary::Parameter> parameters);

  std::unique_ptr<pg_conn, Close> handle_;
  std::unordered_map<std::string, std::string> statement_names_;  // by text and parameter types
  std::chrono::steady_clock::time_point planned_at_;
  bool is_read_only_ = false;
};

}  // namespace otium::store
