#include "store/tables/autoscalers.h"

namespace otium::store {

std::vector<StoredPool> read_pools(Sql& sql) {
  constexpr std::string_view statement = R"(
      SELECT name, serving, spilling, hold, detail, latest_start, state, price, busy_for, work_done, keeper_id,
             urged_until, is_stopped
      FROM pools)";
  return sql.all(statement, {}, [](Row& row) {
    StoredPool pool;
    auto& [gate, state, price, busy_for, work_done] = pool.record;
    row.into(gate.pool, gate.serving, gate.spilling, gate.hold, gate.detail, gate.latest_start, state, price,
             busy_for, work_done, pool.autoscaler, pool.forced_until, pool.is_stopped);
    return pool;
  });
}

Id renew_autoscaler(Sql& sql, Id autoscaler, Instant lapsed, Instant lease_until) {
  sql.lock("keepers");
  sql.execute("DELETE FROM keepers WHERE id <> $1 AND lease_until <= $2", {autoscaler, lapsed});
  if (sql.execute("UPDATE keepers SET lease_until = $2 WHERE id = $1", {autoscaler, lease_until}) == 1)
    return autoscaler;
  return sql.insert("INSERT INTO keepers (lease_until) VALUES ($1) RETURNING id", {lease_until});
}

void claim_pool(Sql& sql, Id autoscaler, std::string_view pool) {
  sql.execute(R"(
      INSERT INTO pools (name, keeper_id) VALUES ($1, $2)
      ON CONFLICT (name) DO UPDATE SET keeper_id = $2
      WHERE NOT EXISTS (SELECT 1 FROM keepers WHERE keepers.id = pools.keeper_id))",
              {pool, autoscaler});
}

// Under the lock, so that of two that leave at once, one finds that it is the last.
bool hand_over_pools(Sql& sql, Id autoscaler, Instant now) {
  sql.lock("keepers");
  sql.execute("UPDATE keepers SET closing = 1 WHERE id = $1", {autoscaler});
  if (!sql.scalar("SELECT id FROM keepers WHERE closing = 0 AND lease_until > $1 LIMIT 1", {now}))
    return false;
  remove_autoscaler(sql, autoscaler);
  return true;
}

void remove_autoscaler(Sql& sql, Id autoscaler) {
  sql.execute("DELETE FROM keepers WHERE id = $1", {autoscaler});
  sql.execute("UPDATE pools SET keeper_id = NULL WHERE keeper_id = $1", {autoscaler});
}

bool write_pool(Sql& sql, Id autoscaler, const PoolRecord& record) {
  const auto changed = sql.execute(
      "UPDATE pools SET state = $3, price = $4, busy_for = $5, work_done = $6 WHERE name = $1 AND keeper_id "
      "= $2",
      {record.gate.pool, autoscaler, record.state, record.price, record.busy_for, record.work_done});
  if (changed == 1) write_gate(sql, record.gate);
  return changed == 1;
}

void force_pool_on(Sql& sql, std::string_view pool, Instant until) {
  sql.execute(
      "INSERT INTO pools (name, urged_until) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET urged_until = "
      "$2",
      {pool, until});
}

void mark_pool_stopped(Sql& sql, std::string_view pool, bool is_stopped) {
  sql.execute(R"(INSERT INTO pools (name, is_stopped) VALUES ($1, $2)
                 ON CONFLICT (name) DO UPDATE SET is_stopped = $2)",
              {pool, is_stopped});
}

std::vector<std::pair<Instant, Money>> read_prices(Sql& sql, std::string_view pool) {
  return sql.all("SELECT since, price FROM pool_prices WHERE pool = $1 ORDER BY since", {pool}, [](Row& row) {
    std::pair<Instant, Money> change;
    row.into(change.first, change.second);
    return change;
  });
}

void add_price(Sql& sql, std::string_view pool, Instant since, Money price, Instant forget_before) {
  sql.execute("DELETE FROM pool_prices WHERE pool = $1 AND since < $2", {pool, forget_before});
  sql.execute("INSERT INTO pool_prices (pool, since, price) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
              {pool, since, price});
}

}  // namespace otium::store
