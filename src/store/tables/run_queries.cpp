#include "store/tables/run_queries.h"

#include <algorithm>

#include <fmt/core.h>

#include "store/fields.h"
#include "store/named_numbers.h"
#include "store/tables/journal.h"
#include "store/tables/runs.h"

namespace otium::store {
namespace {

constexpr std::int64_t runs_in_page = 512;
constexpr std::int64_t results_in_page = 2048;
constexpr std::int64_t bytes_in_page = 2 << 20;
constexpr std::int64_t bytes_of_empty_entry =
    400;  // about what a journal entry takes in memory, content aside

// The number under which a status is stored, for the text of a statement. A partial index is used only when
// the planner can see that its condition holds, and it cannot see through a parameter.
constexpr int stored_number(auto status) { return static_cast<int>(status); }

// The last id of a page of about `bytes_in_page`. `statement` gives ids in order, each with its size. A page
// always has the first, however large it is.
std::optional<Id> last_that_fits(Sql& sql, std::string_view statement, Values values) {
  std::optional<Id> last;
  std::int64_t bytes = 0;
  sql.each(statement, values, [&](Row& row) {
    if (bytes >= bytes_in_page) return;
    last = row.next<Id>();
    bytes += row.next<std::int64_t>();
  });
  return last;
}

}  // namespace

Pins read_pins(Sql& sql, const RunSet& set) {
  Pins pins;
  sql.each("SELECT name, version FROM workflow_versions WHERE id = $1", {set.workflow_version.value_or(0)},
           [&](Row& row) { row.into(pins.workflow, pins.workflow_version); });
  sql.each("SELECT bundle, version, bytes, status FROM asset_versions WHERE id = $1",
           {set.asset_version.value_or(0)}, [&](Row& row) {
             row.into(pins.asset_bundle, pins.asset_version, pins.asset_bytes);
             pins.assets_purged = row.next<std::string_view>() == "purged";
           });
  return pins;
}

std::optional<std::string> read_filename(Sql& sql, Id run_set) {
  return sql.scalar<std::string>("SELECT filename FROM run_sets WHERE id = $1", {run_set});
}

std::vector<RunSet> search_run_sets(Sql& sql, Id account, std::string_view text, Id below,
                                    std::int64_t limit) {
  std::string pattern = "%";
  for (const char byte : text) {
    if (byte == '%' || byte == '_' || byte == '!') pattern += '!';
    pattern += byte;
  }
  pattern += '%';
  return select_run_sets(sql, R"(
      account_id = $1 AND id < $2
      AND (lower(filename) LIKE lower($4) ESCAPE '!' OR workflow_version_id IN
           (SELECT id FROM workflow_versions WHERE account_id = $1 AND lower(name) LIKE lower($4) ESCAPE '!'))
      ORDER BY id DESC LIMIT $3)",
                         {account, below, limit, pattern});
}

std::vector<Money> read_needs_of_held_runs(Sql& sql, Id run_set, std::int64_t limit) {
  static const std::string select =
      with_numbers("SELECT needs FROM runs r WHERE r.run_set_id = $1 AND {is_held} ORDER BY r.id LIMIT $2");
  return sql.all(select, {run_set, limit}, [](Row& row) { return row.next<Money>(); });
}

Json read_note(Sql& sql, const Key& key, Id run_set) {
  const auto sealed = sql.scalar<std::string>("SELECT sealed FROM run_sets WHERE id = $1", {run_set});
  return parse_json(key.open(sealed.value_or(""), run_set).value_or("")).value_or(Json());
}

void write_note(Sql& sql, const Key& key, Id run_set, const Json& note) {
  sql.execute("UPDATE run_sets SET sealed = $2 WHERE id = $1",
              {run_set, Bytes{key.seal(note.dump(), run_set)}});
}

Json read_table(Sql& sql, const Key& key, Id run_set) {
  const auto sealed = sql.scalar<std::string>("SELECT sealed_table FROM run_sets WHERE id = $1", {run_set});
  return sealed ? parse_json(key.open(*sealed, -run_set).value_or("")).value_or(Json()) : Json();
}

void write_table(Sql& sql, const Key& key, Id run_set, const Json& table) {
  sql.execute("UPDATE run_sets SET sealed_table = $2 WHERE id = $1",
              {run_set, Bytes{key.seal(table.dump(), -run_set)}});
}

Id end_of_page(Sql& sql, Id first, Id last) {
  last = std::min(last, first + runs_in_page - 1);
  return last_that_fits(sql, R"(
      SELECT i.id, length(i.sealed) + coalesce(
          (SELECT sum(coalesce(length(j.sealed), 0) + $4) FROM journal j
           WHERE j.id >= i.id * $3 AND j.id < (i.id + 1) * $3), 0)
      FROM inputs i WHERE i.id BETWEEN $1 AND $2 ORDER BY i.id)",
                        {first, last, journal_key(1), bytes_of_empty_entry})
      .value_or(last);
}

Id end_of_inputs_page(Sql& sql, Id first, Id last) {
  return last_that_fits(sql, "SELECT id, length(sealed) FROM inputs WHERE id BETWEEN $1 AND $2 ORDER BY id",
                        {first, last})
      .value_or(last);
}

Id read_results(Sql& sql, const Key& key, Id first, Id last,
                const std::function<void(Id, std::string_view, bool)>& reader) {
  last = last_that_fits(
             sql, "SELECT id, length(sealed) FROM results WHERE id BETWEEN $1 AND $2 ORDER BY id LIMIT $3",
             {first, last, results_in_page})
             .value_or(last);
  sql.each("SELECT id, is_error, sealed FROM results WHERE id BETWEEN $1 AND $2 ORDER BY id", {first, last},
           [&](Row& row) {
             const Id run = row.next<Id>();
             const bool is_error = row.next<bool>();
             reader(run, unseal(key, row.next<std::string_view>(), result_place(run)), is_error);
           });
  return last + 1;
}

void read_inputs(Sql& sql, const Key& key, Id first, Id last,
                 const std::function<void(Id, StoredInput)>& reader) {
  sql.each("SELECT id, sealed FROM inputs WHERE id BETWEEN $1 AND $2 ORDER BY id", {first, last},
           [&](Row& row) {
             const Id run = row.next<Id>();
             const std::string content = key.open(row.next<std::string_view>(), run).value_or("");
             std::string_view fields = content;
             const std::string_view custom_id = take_field(fields);
             const std::string_view input = take_field(fields);
             take_field(fields);  // its problem
             reader(run, {custom_id, input, take_field(fields)});
           });
}

std::vector<Id> select_runs(Sql& sql, Id run_set, const RunQuery& query) {
  std::string conditions = "r.run_set_id = $1 AND ($2 = 0 OR r.custom_id_hash = $3)";
  if (query.status) {
    conditions += fmt::format(" AND r.status = {}", stored_number(*query.status));
    if (query.status != core::RunStatus::running && query.status != core::RunStatus::succeeded) {
      // Redundant, but SQLite uses the index `runs_unusual` only where its condition is repeated.
      conditions +=
          fmt::format(" AND r.status <> {} AND r.status <> {}", stored_number(core::RunStatus::running),
                      stored_number(core::RunStatus::succeeded));
    }
  }
  const auto read_id = [](Row& row) { return row.next<Id>(); };
  const bool by_id = query.custom_id_hash.has_value();
  const std::int64_t hash = query.custom_id_hash.value_or(0);
  if (!query.ending) {
    return sql.all(
        fmt::format("SELECT r.id FROM runs r WHERE {} AND r.id BETWEEN $4 AND $5 ORDER BY r.id LIMIT $6",
                    conditions),
        {run_set, by_id, hash, query.first, query.last, query.limit}, read_id);
  }
  return sql.all(
      fmt::format(R"(
      SELECT r.id FROM journal j CROSS JOIN runs r
      WHERE r.id = j.id >> {} AND {} AND j.id >= $4 AND j.id < $5
        AND j.status = {} AND j.step = $7 AND j.reason = $8 AND j.element = {}
      ORDER BY j.id LIMIT $6)",
                  sequence_bits, conditions, stored_number(query.ending->status), core::TaskId::whole_step),
      {run_set, by_id, hash, journal_key(query.first), journal_key(query.last + 1), query.limit,
       query.ending->step, query.ending->reason},
      read_id);
}

std::optional<std::pair<Id, Id>> find_unsuccessful_runs(Sql& sql, Id first, Id last) {
  const auto start =
      sql.scalar("SELECT id FROM runs WHERE id BETWEEN $1 AND $2 AND status <> $3 ORDER BY id LIMIT 1",
                 {first, last, core::RunStatus::succeeded});
  if (!start) return std::nullopt;
  last = std::min(last, *start + runs_in_page - 1);
  const auto stop =
      sql.scalar("SELECT id FROM runs WHERE id BETWEEN $1 AND $2 AND status = $3 ORDER BY id LIMIT 1",
                 {start, last, core::RunStatus::succeeded});
  return std::pair(*start, stop ? *stop - 1 : last);
}

std::optional<StoredRun> find_run_without_steps(Sql& sql, const Key& key, Id run) {
  return sql.one(R"(
      SELECT source_run_id, coalesce(item, id), status, outcome, cost, parked_for, since,
             (SELECT sealed FROM inputs WHERE id = $1)
      FROM runs WHERE id = $1)",
                 {run}, [&](Row& row) {
                   StoredRun stored{.run = {.id = run}};
                   core::RunState& state = stored.run.state;
                   row.into(stored.source, stored.run.item, state.status, state.outcome, state.cost,
                            state.parked_for, state.since);
                   const std::string content = key.open(row.next<std::string_view>(), run).value_or("");
                   std::string_view fields = content;
                   stored.run.custom_id = take_field(fields);
                   stored.run.input = parse_json(take_field(fields), max_stored_depth).value_or(Json());
                   return stored;
                 });
}

std::optional<core::StatusAndOutcome> find_run_status(Sql& sql, Id run) {
  return sql.one("SELECT status, outcome FROM runs WHERE id = $1", {run}, [](Row& row) {
    core::StatusAndOutcome status;
    row.into(status.first, status.second);
    return status;
  });
}

std::optional<Id> find_source_of_run(Sql& sql, Id run) {
  return sql.scalar("SELECT source_run_id FROM runs WHERE id = $1", {run});
}

std::vector<Id> select_parks(Sql& sql, Id account, Id after, std::int64_t limit) {
  return sql.all("SELECT id FROM parks WHERE account_id = $1 AND id > $2 ORDER BY id LIMIT $3",
                 {account, after, limit}, [](Row& row) { return row.next<Id>(); });
}

}  // namespace otium::store
