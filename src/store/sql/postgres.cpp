#include <thread>

#include <fmt/core.h>

#include "store/sql/connection_pool.h"
#include "store/sql/database.h"
#include "store/sql/migrations.h"
#include "store/sql/postgres_connection.h"

namespace otium::store {
namespace {

constexpr std::size_t connections_in_pool = 8;

constexpr const char* begin_read = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

// The time-outs are shorter than an engine's lease of 10 seconds, so that a frozen replica has lost its locks
// when another takes over. The first applies while it is idle, and the second while it is being sent rows.
constexpr const char* begin_write = R"(
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '8s';
    SET LOCAL tcp_user_timeout = '8s')";

std::int64_t postgres_schema_version(Sql& sql) {
  if (!sql.scalar("SELECT 1 WHERE to_regclass('schema_version') IS NOT NULL")) return 0;
  return sql.scalar("SELECT version FROM schema_version").value_or(0);
}

// Waits for the transactions that can still see what has been deleted so far. False if one lasts too long.
bool wait_for_older_transactions(Sql& sql) {
  constexpr Duration longest_wait = 10s;
  constexpr Duration pause = 20ms;
  const auto horizon = sql.scalar<std::string>("SELECT pg_current_xact_id()::xid::text");
  for (Duration waited{}; waited < longest_wait; waited += pause) {
    const auto older = sql.scalar(R"(
        SELECT pid FROM pg_stat_activity
        WHERE datname = current_database() AND backend_type = 'client backend'
          AND greatest(age(backend_xmin), age(backend_xid)) > age($1::xid))",
                                  {horizon});
    if (!older) return true;
    std::this_thread::sleep_for(pause);
  }
  return false;
}

// Reads and writes have a pool each, so that many requests cannot keep a commit waiting for a connection.
class Postgres final : public Database {
 public:
  explicit Postgres(const std::string& url)
      : writers_(connections_in_pool, [url] { return std::make_unique<PostgresConnection>(url); }),
        readers_(connections_in_pool, [url] { return std::make_unique<PostgresConnection>(url); }) {}

  Kind kind() const override { return Kind::postgres; }

  Result<> upgrade() {
    return within(writers_, begin_write, [](PostgresConnection& connection) {
      connection.lock("schema", 0);  // replicas may start at the same moment
      migrate(Kind::postgres, postgres_schema_version(connection),
              [&](const std::string& script) { connection.run_script(script); });
    });
  }

  // Rewrites the table without its dead rows. The write-ahead log is beyond a client's reach.
  Result<> scrub(std::string_view table) override try {
    const auto connection = writers_.borrow();
    if (!wait_for_older_transactions(*connection)) {
      return fail(Fault::unavailable, "store_busy",
                  "a long transaction keeps deleted rows in use; try again");
    }
    connection->run_script(fmt::format("VACUUM FULL {}", table));
    return {};
  } catch (const Abort& abort) {
    return Failure(abort.error);
  }

 private:
  Result<> transact(Access access, const std::function<void(Sql&)>& work) override {
    return access == Access::read ? within(readers_, begin_read, work) : within(writers_, begin_write, work);
  }

  template <class Work>
  Result<> within(ConnectionPool<PostgresConnection>& pool, const char* begin, const Work& work) try {
    const auto connection = pool.borrow();
    const auto finish = [this](PostgresConnection* used) {
      used->roll_back();
      if (used->is_read_only()) reconnect();
    };
    const std::unique_ptr<PostgresConnection, decltype(finish)> guard(connection.get(), finish);
    connection->begin(begin);
    work(*connection);
    connection->run_script("COMMIT");
    return {};
  } catch (const Abort& abort) {
    return Failure(abort.error);
  }

  // After a failover, readers that stayed with the old primary would never see another write.
  void reconnect() {
    writers_.discard_all();
    readers_.discard_all();
  }

  ConnectionPool<PostgresConnection> writers_;
  ConnectionPool<PostgresConnection> readers_;
};

}  // namespace

Result<std::unique_ptr<Database>> open_postgres(const std::string& url) {
  // libpq's own message would quote the password.
  if (!PostgresConnection::is_well_formed(url)) {
    return fail(
        Fault::invalid, "invalid_database",
        "that is not a valid PostgreSQL URL: write postgresql://USER:PASSWORD@HOST/NAME, with signs such "
        "as % and @ in the password percent-encoded");
  }
  auto database = std::make_unique<Postgres>(url);
  TRY(database->upgrade());
  return database;
}

}  // namespace otium::store
