#include "store/commit/quarantine.h"

#include "base/log.h"
#include "core/output.h"
#include "store/commit/set_ending.h"
#include "store/named_numbers.h"
#include "store/tables/funds.h"
#include "store/tables/run_queries.h"

namespace otium::store {
namespace {

constexpr core::StatusAndOutcome damaged_status{core::RunStatus::failed, core::Outcome::store_damaged};

// Ends the slice's live runs, and gives their ids.
std::vector<Id> fail_runs(Sql& sql, const RunSet& set, const SliceRange& range, Instant now) {
  std::vector<Id> runs;
  CountChanges counts;
  Money reserved;
  sql.each(with_numbers(R"(SELECT id, status, reserved FROM runs
                           WHERE id BETWEEN $1 AND $2 AND slice_id = $1 AND status < {succeeded} ORDER BY id)"),
           {range.first, range.last}, [&](Row& row) {
             const Id run = runs.emplace_back(row.next<Id>());
             const auto status = row.next<core::RunStatus>();
             reserved += row.next<Money>();
             if (run == set.set_run()) return;
             counts.add_runs({status, core::Outcome::none}, -1);
             counts.add_runs(damaged_status, 1);
           });
  sql.execute(
      with_numbers(R"(UPDATE runs SET status = {failed}, outcome = $3, reserved = 0, needs = 0, since = $4
                              WHERE id BETWEEN $1 AND $2 AND slice_id = $1 AND status < {succeeded})"),
      {range.first, range.last, core::Outcome::store_damaged, now});
  for (const Id run : runs)
    sql.execute("DELETE FROM parks WHERE id >= $1 AND id < $2", {park_key(run, 0), park_key(run + 1, 0)});
  counts.write(sql, set.id);
  move_funds(sql, set.account, {}, Money{} - reserved, now);
  return runs;
}

// Empty when the run's input is what is damaged.
std::string readable_custom_id(Sql& sql, const Key& key, Id run) {
  const auto read = [&] {
    std::string found;
    read_inputs(sql, key, run, run, [&](Id, StoredInput stored) { found = stored.custom_id; });
    return found;
  };
  return unless_damaged(read).value_or("");
}

void write_output_lines(Sql& sql, const PublicIds& ids, const Key& key, const RunSet& set,
                        const std::vector<Id>& runs, std::string_view cause) {
  const bool is_ordinary = !set.workflow_version;
  ResultWriter results;
  std::int64_t bytes = 0;
  for (const Id run : runs) {
    const std::string line = core::unreadable_run_line(
        {.id = run, .custom_id = readable_custom_id(sql, key, run)}, is_ordinary, cause, ids);
    results.add(key, run, line, /*is_error=*/is_ordinary);
    if (run != set.set_run()) bytes += std::ssize(line);
  }
  results.insert(sql);
  add_result_bytes(sql, set.id, is_ordinary ? 0 : bytes, is_ordinary ? bytes : 0);
}

}  // namespace

void quarantine(Sql& sql, Vault& vault, Id engine, const DamagedSlice& slice, const Commit& commit) {
  sql.lock("engines");
  if (sql.execute("DELETE FROM slices WHERE id = $1 AND owner = $2", {slice.range.first, engine}) == 0)
    return;
  const RunSet set = find_run_set(sql, slice.range.set).value();
  log::error("a run set cannot be loaded, and fails",
             {{"run_set", vault.ids().encode(IdKind::run_set, set.id)}, {"cause", slice.cause}});
  sql.lock("account", set.account);
  stop_for_damage(sql, set.id, slice.cause, commit.now);
  const std::vector<Id> runs = fail_runs(sql, set, slice.range, commit.now);
  if (const Result<Key> key = unless_damaged([&] { return vault.account_key(sql, set.account); })) {
    write_output_lines(sql, vault.ids(), *key, set, runs, slice.cause);
  }
  conclude_set(sql, vault.ids(), set, /*opened=*/nullptr, commit);
}

}  // namespace otium::store
