#include "store/tables/pools.h"

#include <iterator>
#include <sstream>

#include <fmt/format.h>

#include "store/sql/table_writer.h"

namespace otium::store {
namespace {

constexpr std::string_view select_backlog =
    "SELECT run_set_id, step, product, pool, queued, in_flight, resident_runs, outage, unanswered_for, "
    "runs_in_flight FROM backlog";

Backlog backlog_in(Row& row) {
  Backlog backlog;
  row.into(backlog.run_set, backlog.step, backlog.product, backlog.pool, backlog.queued, backlog.in_flight,
           backlog.resident_runs, backlog.outage, backlog.unanswered_for);
  std::istringstream runs(row.next<std::string>());
  backlog.runs_in_flight.assign(std::istream_iterator<Id>(runs), {});
  return backlog;
}

}  // namespace

std::vector<Backlog> read_backlog(Sql& sql) { return sql.all(select_backlog, {}, backlog_in); }

std::vector<Backlog> read_backlog(Sql& sql, Id run_set) {
  return sql.all(std::string(select_backlog) + " WHERE run_set_id = $1", {run_set}, backlog_in);
}

void replace_backlog(Sql& sql, Id engine, const BacklogBySet& changes) {
  if (changes.empty()) return;
  TableWriter rows("backlog", {"engine_id", "run_set_id", "step", "product", "pool", "queued", "in_flight",
                               "resident_runs", "outage", "unanswered_for", "runs_in_flight"});
  for (const auto& [run_set, steps] : changes) {
    sql.execute("DELETE FROM backlog WHERE run_set_id = $1 AND engine_id = $2", {run_set, engine});
    for (const Backlog& one : steps) {
      const std::string_view runs = rows.keep(fmt::to_string(fmt::join(one.runs_in_flight, " "))).data;
      rows.add({engine, one.run_set, one.step, one.product, one.pool, one.queued, one.in_flight,
                one.resident_runs, one.outage, one.unanswered_for, runs});
    }
  }
  rows.insert(sql);
}

std::vector<Gate> read_gates(Sql& sql) {
  return sql.all("SELECT name, serving, spilling, hold, detail, latest_start FROM pools", {}, [](Row& row) {
    Gate gate;
    row.into(gate.pool, gate.serving, gate.spilling, gate.hold, gate.detail, gate.latest_start);
    return gate;
  });
}

void write_gate(Sql& sql, const Gate& gate) {
  sql.execute(R"(
      INSERT INTO pools (name, serving, spilling, hold, detail, latest_start) VALUES ($1, $2, $3, $4, $5, $6)
      ON CONFLICT (name) DO UPDATE SET serving = $2, spilling = $3, hold = $4, detail = $5, latest_start = $6)",
              {gate.pool, gate.serving, gate.spilling, gate.hold, gate.detail, gate.latest_start});
}

}  // namespace otium::store
