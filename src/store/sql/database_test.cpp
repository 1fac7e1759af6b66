// What the rest of Otium may expect of a database. Every test runs on SQLite and on PostgreSQL.

#include "store/sql/database.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <limits>
#include <thread>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "store/commit/commit.h"
#include "store/commit/leases.h"
#include "store/sql/migrations.h"
#include "store/sql/postgres_connection.h"
#include "store/sql/store_copy.h"
#include "store/sql/table_writer.h"

namespace otium::store {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Kind = Database::Kind;

class ScratchFolder {
 public:
  ScratchFolder() { ensure(mkdtemp(path_.data()) != nullptr, "a temporary folder can be made"); }
  ~ScratchFolder() { std::filesystem::remove_all(path_); }
  const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "otium-store-XXXXXX";
};

// A private cluster from Debian's package, which listens only on a socket in its own folder.
class Cluster {
 public:
  static Cluster& shared() {
    static Cluster cluster;
    return cluster;
  }
  ~Cluster() { stop(); }

  void start() { run("pg_ctl start --pgdata=data --log=log --options \"-h '' -k $PWD -F\""); }
  void stop() { run("pg_ctl stop --pgdata=data --mode=immediate"); }

  std::string new_database() {
    const std::string name = fmt::format("store_{}", ++databases_);
    PostgresConnection(url("postgres")).run_script("CREATE DATABASE " + name);
    return url(name);
  }

 private:
  Cluster() {
    if (geteuid() == 0) shell("chown postgres .");  // it refuses to run as root
    run("initdb --pgdata=data --no-sync --username=otium --auth=trust --encoding=UTF8 --locale=C");
    start();
  }

  std::string url(std::string_view database) const {
    return fmt::format("postgresql://otium@/{}?host={}", database, folder_.path());
  }
  void run(std::string_view command) const {
    shell(fmt::format("{} $(ls -d /usr/lib/postgresql/*/bin | tail -n 1)/{}",
                      geteuid() == 0 ? "setpriv --reuid=postgres --regid=postgres --clear-groups" : "",
                      command));
  }
  void shell(std::string_view command) const {
    const std::string line = fmt::format("cd '{}' && {} >/dev/null", folder_.path(), command);
    // NOLINTNEXTLINE(bugprone-command-processor): the commands are this file's own
    ensure(std::system(line.c_str()) == 0, line);
  }

  ScratchFolder folder_;
  int databases_ = 0;
};

template <class T>
T succeeded(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return detail::unwrap(std::move(result));
}

void add_counter(Sql& sql, std::string_view name, std::int64_t value) {
  sql.execute("INSERT INTO counters VALUES ($1, $2)", {name, value});
}

std::optional<std::int64_t> counter(Sql& sql, std::string_view name) {
  return sql.scalar("SELECT value FROM counters WHERE name = $1", {name});
}

std::int64_t add_order(Sql& sql) {
  return sql.insert("INSERT INTO orders (run_id) VALUES (1) RETURNING id", {});
}

using OrderRow = std::tuple<std::int64_t, std::optional<std::int64_t>, std::optional<std::string>>;

std::vector<OrderRow> all_orders(Sql& sql) {
  return sql.all("SELECT id, step, sealed FROM orders ORDER BY id", {}, [](Row& row) {
    OrderRow order;
    std::apply([&](auto&... fields) { row.into(fields...); }, order);
    return order;
  });
}

class Conformance : public ::testing::TestWithParam<Kind> {
 protected:
  Result<std::unique_ptr<Database>> open() const {
    return GetParam() == Kind::sqlite ? open_sqlite(place_) : open_postgres(place_);
  }
  auto read(auto work) { return succeeded(database_->read(work)); }
  auto write(auto work) { return succeeded(database_->write(work)); }
  std::optional<std::int64_t> stored(std::string_view name) {
    return read([&](Sql& sql) { return counter(sql, name); });
  }

  ScratchFolder folder_;
  std::string place_ =
      GetParam() == Kind::sqlite ? folder_.path() + "/otium.db" : Cluster::shared().new_database();
  std::unique_ptr<Database> database_ = succeeded(open());
};

INSTANTIATE_TEST_SUITE_P(On, Conformance, ::testing::Values(Kind::sqlite, Kind::postgres),
                         [](const auto& info) { return info.param == Kind::sqlite ? "sqlite" : "postgres"; });

TEST_P(Conformance, ValuesComeBackAsTheyWent) {
  constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const std::string binary("\0\xff'\\x00", 7);
  const std::string text = "it's \\ “naïve” $1 ?";
  write([&](Sql& sql) {
    constexpr std::string_view insert =
        "INSERT INTO orders (id, run_id, step, sealed) VALUES ($1, 0, $2, $3)";
    sql.execute(insert, {1, Value(), Value()});
    sql.execute(insert, {2, least, Bytes{binary}});
    sql.execute(insert, {3, most, Bytes{}});
    add_counter(sql, text, -1);
    add_counter(sql, {}, 7);
  });
  EXPECT_THAT(read(all_orders),
              ElementsAre(OrderRow{1, {}, {}}, OrderRow{2, least, binary}, OrderRow{3, most, ""}));
  EXPECT_EQ(stored(text), -1);
  EXPECT_EQ(stored(""), 7);
}

TEST_P(Conformance, LookingUpTextThatIsNotTextFindsNothing) {
  EXPECT_EQ(stored(std::string_view("runs\0", 5)), std::nullopt);
  EXPECT_EQ(stored("runs\xff"), std::nullopt);
}

TEST_P(Conformance, ComputedColumnsReadAsIntegers) {
  for (const std::int64_t each : {0L, 5'000L, -61'728'394L, 50'000'000'000'000'001L}) {
    write([&](Sql& sql) {
      sql.execute("DELETE FROM counters");
      add_counter(sql, "a", each);
      add_counter(sql, "b", each);
      sql.each("SELECT SUM(value), COUNT(*), -3, COUNT(*) > 1, MAX(NULLIF(value, value)) FROM counters", {},
               [&](Row& row) {
                 for (const std::int64_t expected : {2 * each, 2L, -3L, 1L, 0L})
                   EXPECT_EQ(row.next<std::int64_t>(), expected);
               });
    });
  }
}

TEST_P(Conformance, StatementsCountTheRowsTheyChange) {
  write([](Sql& sql) {
    add_counter(sql, "a", 1);
    EXPECT_EQ(sql.execute("UPDATE counters SET value = value + $1 WHERE name IN ('a', 'runs')", {1}), 2);
    EXPECT_EQ(sql.execute("DELETE FROM counters WHERE name = $1", {"absent"}), 0);
    EXPECT_EQ(sql.execute("INSERT INTO counters VALUES ('a', 1) ON CONFLICT (name) DO NOTHING"), 0);
  });
}

TEST_P(Conformance, AReaderMayRunOtherStatements) {
  write([](Sql& sql) {
    add_order(sql);
    add_order(sql);
    sql.each("SELECT id FROM orders", {},
             [&](Row& row) { add_counter(sql, std::to_string(row.next<std::int64_t>()), 9); });
  });
  EXPECT_EQ(stored("2"), 9);
}

TEST_P(Conformance, AGeneratedKeyIsNeverGivenTwice) {
  const std::int64_t first = write(add_order);
  write([](Sql& sql) { sql.execute("DELETE FROM orders"); });
  EXPECT_GT(write(add_order), first);
}

TEST_P(Conformance, ManyRowsGoInAtOnce) {
  std::vector<OrderRow> expected;
  TableWriter rows("orders", {"id", "run_id", "step", "sealed"});
  for (std::int64_t id = 1; id <= 1001; ++id) {
    const auto step = id % 3 == 1 ? std::nullopt : std::optional(-id);
    const std::string content(id % 5, '\0');
    rows.add({id, 0, step, rows.keep(content)});
    expected.emplace_back(id, step, content);
  }
  write([&](Sql& sql) { rows.insert(sql); });
  EXPECT_EQ(read(all_orders), expected);
}

TEST_P(Conformance, ManyRowsChangeAtOnceAndTheLastChangeCounts) {
  TableWriter inserted("orders", {"id", "run_id", "step", "sealed"});
  for (const int id : {1, 2, 3}) inserted.add({id, 0, Value(), Bytes{"old"}});
  TableWriter changed("orders", {"id", "step", "sealed"});
  changed.add({3, 30, Value(), 1, 10, Value(), 3, 31, Value(), 4, 40, Value()});
  write([&](Sql& sql) {
    inserted.insert(sql);
    changed.update(sql);
  });
  EXPECT_THAT(read(all_orders),
              ElementsAre(OrderRow{1, 10, {}}, OrderRow{2, {}, "old"}, OrderRow{3, 31, {}}));
}

TEST_P(Conformance, AFailureOfAnyKindUndoesTheWholeWrite) {
  const Result<> refused = database_->write([](Sql& sql) -> Result<> {
    add_counter(sql, "a", 1);
    return fail(Fault::conflict, "changed_my_mind", "");
  });
  EXPECT_EQ(refused.error().code, "changed_my_mind");

  TableWriter repeated("counters", {"name", "value"});
  repeated.add({"b", 1, "b", 2});
  const Result<> broken = database_->write([&](Sql& sql) {
    add_counter(sql, "a", 1);
    repeated.insert(sql);
  });
  EXPECT_EQ(broken.error().code, "store_error");
  EXPECT_EQ(stored("a"), std::nullopt);

  write([](Sql& sql) { add_counter(sql, "a", 2); });
  EXPECT_EQ(stored("a"), 2);
}

TEST_P(Conformance, AReadSeesOneSnapshotAndWaitsForNoWrite) {
  const auto elsewhere = [](auto work) { return std::async(std::launch::async, work).get(); };
  read([&](Sql& sql) {
    EXPECT_EQ(counter(sql, "a"), std::nullopt);
    elsewhere([&] {
      write([&](Sql& writing) {
        add_counter(writing, "a", 1);
        EXPECT_EQ(elsewhere([&] { return stored("a"); }), std::nullopt);
      });
    });
    EXPECT_EQ(counter(sql, "a"), std::nullopt);
  });
  EXPECT_EQ(stored("a"), 1);
}

TEST_P(Conformance, WritersThatShareALockTakeTurns) {
  const auto count_to_ten = [&] {
    for (int round = 0; round < 10; ++round) {
      write([](Sql& sql) {
        sql.lock("counter", 7);
        sql.execute("UPDATE counters SET value = $1", {*counter(sql, "runs") + 1});
      });
    }
  };
  std::vector<std::jthread> writers(12);  // more than there are connections
  for (std::jthread& writer : writers) writer = std::jthread(count_to_ten);
  writers.clear();
  EXPECT_EQ(stored("runs"), 120);
}

TEST_P(Conformance, AStoreOpensAgainWithWhatItHeld) {
  write([](Sql& sql) { add_counter(sql, "a", 1); });
  database_.reset();
  database_ = succeeded(open());
  EXPECT_EQ(stored("a"), 1);
}

TEST_P(Conformance, ANewerStoreIsRefused) {
  write([](Sql& sql) { sql.execute("UPDATE schema_version SET version = version + 1"); });
  EXPECT_EQ(open().error().code, "store_too_new");
  EXPECT_EQ(read([](Sql& sql) { return sql.scalar("SELECT version FROM schema_version"); }),
            current_schema_version() + 1);
}

TEST_P(Conformance, ScrubbingKeepsWhatWasNotDeleted) {
  write([](Sql& sql) {
    add_counter(sql, "a", 1);
    sql.execute("DELETE FROM counters WHERE name = 'runs'");
  });
  succeeded(database_->scrub("counters"));
  EXPECT_EQ(stored("a"), 1);
}

TEST_P(Conformance, RepackingChangesNoRow) {
  write([](Sql& sql) {
    for (int order = 0; order < 5; ++order) add_order(sql);
    sql.execute("UPDATE orders SET step = id * 10, sealed = $1", {Bytes{"kept"}});
  });
  const std::vector<OrderRow> before = read(all_orders);
  write([](Sql& sql) { sql.repack("orders", 2, 4); });
  EXPECT_EQ(read(all_orders), before);
}

void add_inputs(Sql& sql, std::int64_t first, std::int64_t count, std::size_t bytes) {
  const std::string content(bytes, 'x');
  for (std::int64_t id = first; id < first + count; ++id)
    sql.execute("INSERT INTO inputs VALUES ($1, $2)", {id, Bytes{content}});
}

TEST(Sqlite, RepackingFreesThePagesThatShrunkenRowsLeftHalfEmpty) {
  const auto database = succeeded(open_sqlite(":memory:"));
  succeeded(database->write([](Sql& sql) {
    const auto pages_in_use = [&] {
      return *sql.scalar("PRAGMA page_count") - *sql.scalar("PRAGMA freelist_count");
    };
    const std::int64_t empty = pages_in_use();
    add_inputs(sql, 1, 10'000, 200);
    const std::int64_t full = pages_in_use();
    sql.execute("UPDATE inputs SET sealed = zeroblob(80)");
    sql.repack("inputs", 1, 10'000);
    EXPECT_LT(pages_in_use() - empty, (full - empty) / 2);
  }));
}

TEST(Sqlite, ShrinkingGivesMostOfALargeDeletionBackToTheDisk) {
  constexpr std::size_t megabyte = 1 << 20;
  const ScratchFolder folder;
  const std::string path = folder.path() + "/otium.db";
  const auto database = succeeded(open_sqlite(path));
  succeeded(database->write([](Sql& sql) { add_inputs(sql, 1, 64, megabyte); }));
  succeeded(database->write([](Sql& sql) { sql.execute("DELETE FROM inputs WHERE id < 64"); }));
  ASSERT_GT(std::filesystem::file_size(path), 64 * megabyte);

  while (succeeded(database->shrink())) continue;

  EXPECT_LT(std::filesystem::file_size(path), 36 * megabyte);
  EXPECT_EQ(database->read([](Sql& sql) { return sql.scalar<std::string>("SELECT sealed FROM inputs"); }),
            std::string(megabyte, 'x'));
}

TEST(Postgres, LeavesAServerThatHasBecomeReadOnly) {
  const std::string url = Cluster::shared().new_database();
  const auto database = succeeded(open_postgres(url));
  const auto session = [&] {
    return succeeded(database->read([](Sql& sql) { return sql.scalar("SELECT pg_backend_pid()"); }));
  };
  const auto earlier_session = session();
  succeeded(database->write([](Sql& sql) { sql.execute("SET default_transaction_read_only = on"); }));

  EXPECT_EQ(database->write(add_order).error().code, "store_unavailable");
  EXPECT_EQ(database->write(add_order), 1);
  EXPECT_NE(session(), earlier_session);
}

TEST(Postgres, IsUnavailableWhileItIsDownAndServesAgainAfterwards) {
  Cluster& cluster = Cluster::shared();
  const auto database = succeeded(open_postgres(cluster.new_database()));
  const auto read_runs = [&] { return database->read([](Sql& sql) { return counter(sql, "runs"); }); };
  EXPECT_EQ(read_runs(), 0);

  const Result<> interrupted = database->write([&](Sql& sql) {
    sql.execute("UPDATE counters SET value = 5");
    cluster.stop();
  });
  EXPECT_EQ(interrupted.error().fault, Fault::unavailable);
  EXPECT_EQ(database->write(add_order).error().code, "store_unavailable");

  cluster.start();
  EXPECT_EQ(read_runs(), 0);  // the first try, though the idle connection is dead
  EXPECT_EQ(database->write(add_order), 1);
}

TEST(Postgres, ReplicasMayOpenAnEmptyDatabaseAtOnce) {
  const std::string url = Cluster::shared().new_database();
  std::vector<std::jthread> replicas(4);
  for (std::jthread& replica : replicas) replica = std::jthread([&] { EXPECT_TRUE(open_postgres(url)); });
}

constexpr Duration test_lease = 10s;

// After an outage every lease has lapsed, and every engine commits at once.
TEST(Postgres, AnEngineThatIsRenewingItsLapsedLeaseKeepsItWithoutADeadlock) {
  const auto database = succeeded(open_postgres(Cluster::shared().new_database()));
  Vault vault(Key::generate());
  const auto enrol = [&] {
    return succeeded(apply(*database, vault, {.serial = 1, .lease = test_lease})).engine;
  };
  const Instant later = Instant() + 2 * test_lease;
  const Commit slow{.engine = enrol(), .serial = 2, .now = later, .lease = test_lease};
  const Commit quick{.engine = enrol(), .serial = 2, .now = later, .lease = test_lease, .report = Report{}};
  enrol();  // one that has died

  std::future<Result<Receipt>> receipt;
  succeeded(database->write([&](Sql& sql) {
    renew_lease(sql, slow);
    receipt = std::async(std::launch::async, [&] { return apply(*database, vault, quick); });
    receipt.wait_for(500ms);  // for it to get as far as it can
    sql.lock("engines");
  }));
  EXPECT_EQ(succeeded(receipt.get()).overview->engines, 2);
}

TEST(Postgres, EnginesWhoseLeasesHaveAllLapsedMayCommitAtOnce) {
  const auto database = succeeded(open_postgres(Cluster::shared().new_database()));
  Vault vault(Key::generate());
  std::vector<Commit> commits(
      6, {.serial = 2, .now = Instant() + 2 * test_lease, .lease = test_lease, .report = Report{}});
  for (Commit& commit : commits)
    commit.engine = succeeded(apply(*database, vault, {.serial = 1, .lease = test_lease})).engine;

  std::vector<std::jthread> engines(commits.size());
  std::ranges::transform(commits, engines.begin(), [&](const Commit& commit) {
    return std::jthread([&] {
      const Result<Receipt> receipt = apply(*database, vault, commit);
      EXPECT_TRUE(receipt || receipt.error().code == engine_fenced) << receipt.error().message;
    });
  });
}

TEST(Postgres, TakesACopyOfASqliteStoreOnce) {
  const auto sqlite = succeeded(open_sqlite(":memory:"));
  const std::string large(3 << 20, '\xff');
  succeeded(sqlite->write([&](Sql& sql) {
    sql.execute("INSERT INTO settings VALUES ('a', $1)", {Bytes{"b"}});
    for (int order = 0; order < 4; ++order) add_order(sql);
    sql.execute("UPDATE orders SET step = 2, sealed = $1 WHERE id > 1", {Bytes{large}});
    add_order(sql);
    sql.execute("DELETE FROM orders WHERE id = 5");
  }));
  const auto postgres = succeeded(open_postgres(Cluster::shared().new_database()));

  succeeded(copy_to_postgres(*sqlite, *postgres));
  EXPECT_TRUE(succeeded(postgres->read(all_orders)) == succeeded(sqlite->read(all_orders)));
  EXPECT_EQ(postgres->write(add_order), 6);
  EXPECT_THAT(copy_to_postgres(*sqlite, *postgres).error().message, HasSubstr("already holds"));
}

}  // namespace
}  // namespace otium::store
