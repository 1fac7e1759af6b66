#include "store/commit/set_ending.h"

#include <algorithm>

#include <fmt/core.h>

#include "store/tables/counts.h"
#include "store/tables/outbox.h"

namespace otium::store {
namespace {

// It reserves like a run that has outgrown its reservation: its price is known only once it has its input.
void start_set_run(Sql& sql, const OpenSet& set) {
  const Id run = set.row.set_run();
  RunWriter writer;
  writer.add(set, run, {.slice = run, .custom_id = core::set_run_custom_id}, {});
  writer.insert(sql);
  sql.execute("INSERT INTO slices (id, last_run, run_set_id, wake_at) VALUES ($1, $1, $2, $3)",
              {run, set.row.id, at_once});
}

std::optional<Id> add_result_file(Sql& sql, const PublicIds& ids, const RunSet& set, const Commit& commit,
                                  std::int64_t bytes, bool errors) {
  if (!set.input_file || bytes == 0) return std::nullopt;
  const std::string filename =
      fmt::format("{}_{}.jsonl", ids.encode(IdKind::batch, set.id), errors ? "error" : "output");
  const Duration lifetime = std::min(commit.retention, set.output_lifetime.value_or(commit.retention));
  return sql.insert(R"(
      INSERT INTO files (account_id, purpose, filename, bytes, complete, run_set_id, errors, created_at, expires_at)
      VALUES ($1, 'batch_output', $2, $3, 1, $4, $5, $6, $7) RETURNING id)",
                    {set.account, filename, bytes, set.id, errors, commit.now, commit.now + lifetime});
}

// Why the set was stopped, if it was.
std::optional<core::Outcome> cause_of_stop(const RunSet& set) {
  if (set.damage) return core::Outcome::store_damaged;
  if (set.hit_cost_limit) return core::Outcome::cost_limit;
  return set.cancelled_at ? std::optional(core::Outcome::cancelled) : std::nullopt;
}

std::string_view batch_event(core::RunStatus status) {
  if (status == core::RunStatus::cancelled) return "batch.cancelled";
  return status == core::RunStatus::expired ? "batch.expired" : "batch.completed";
}

void queue_set_events(Sql& sql, const PublicIds& ids, const RunSet& set, core::StatusAndOutcome status,
                      Instant now) {
  Outbox outbox(sql, set.account);
  const Json batch = set.input_file ? Json(ids.encode(IdKind::batch, set.id)) : Json();
  if (set.input_file) outbox.queue(batch_event(status.first), Json::object({{"id", batch}}), now);
  outbox.queue("run_set.finished",
               Json::object({{"id", ids.encode(IdKind::run_set, set.id)},
                             {"batch_id", batch},
                             {"status", name_of(status.first)},
                             {"outcome", name_of(status.second)}}),
               now);
}

}  // namespace

bool conclude_set(Sql& sql, const PublicIds& ids, const RunSet& row, const OpenSet* opened,
                  const Commit& commit) {
  if (sql.scalar("SELECT min(id) FROM slices WHERE id BETWEEN $1 AND $2", {row.first_run, row.set_run()})) {
    return false;
  }
  const std::optional<core::Outcome> stopped_for = cause_of_stop(find_run_set(sql, row.id).value());
  std::int64_t output_bytes = 0;
  std::int64_t error_bytes = 0;
  sql.each("SELECT output_bytes, error_bytes FROM run_sets WHERE id = $1", {row.id},
           [&](Row& found) { found.into(output_bytes, error_bytes); });
  const std::optional<core::StatusAndOutcome> set_run =
      sql.one("SELECT status, outcome FROM runs WHERE id = $1 AND run_set_id = $2", {row.set_run(), row.id},
              [](Row& run) {
                return core::StatusAndOutcome{run.next<core::RunStatus>(), run.next<core::Outcome>()};
              });
  if (!stopped_for && !set_run && opened->terms.plan->has_set_steps()) {
    start_set_run(sql, *opened);
    return true;
  }

  const core::StatusAndOutcome status =
      core::final_status_of_set(read_run_counts(sql, row.id), set_run, stopped_for);
  const auto output_file = add_result_file(sql, ids, row, commit, output_bytes, /*errors=*/false);
  const auto error_file = add_result_file(sql, ids, row, commit, error_bytes, /*errors=*/true);
  sql.execute(
      R"(UPDATE run_sets SET ended_at = $2, status = $3, outcome = $4, output_file_id = $5, error_file_id = $6
                 WHERE id = $1)",
      {row.id, commit.now, status.first, status.second, output_file, error_file});
  queue_set_events(sql, ids, row, status, commit.now);
  return false;
}

}  // namespace otium::store
