#include "store/retention.h"

#include <fmt/format.h>

#include "store/shortcuts/shortcuts.h"
#include "store/tables/answers.h"
#include "store/tables/files.h"
#include "store/tables/items.h"
#include "store/tables/journal.h"
#include "store/tables/run_queries.h"
#include "store/tables/runs.h"

namespace otium::store {
namespace {

void delete_content(Sql& sql, const Key& key, Id first, Id last) {
  forget_answers(sql, first, last);
  forget_items(sql, first, last);
  TableWriter inputs("inputs", {"id", "sealed"});
  read_inputs(sql, key, first, last, [&](Id run, StoredInput stored) {
    inputs.add({run, inputs.keep(seal_input(key, run, stored.custom_id))});
  });
  inputs.update(sql);
  sql.repack("inputs", first, last);
  sql.execute("UPDATE journal SET sealed = NULL WHERE id >= $1 AND id < $2 AND sealed IS NOT NULL",
              {journal_key(first), journal_key(last + 1)});
  sql.repack("journal", journal_key(first), journal_key(last + 1) - 1);
  sql.execute("DELETE FROM results WHERE id BETWEEN $1 AND $2", {first, last});
}

}  // namespace

bool has_content(Sql& sql, const RunSet& set) {
  return sql
      .scalar(R"(SELECT id FROM run_sets
                 WHERE id = $1 AND (ended_at IS NULL OR EXISTS (SELECT 1 FROM results WHERE id = $2)))",
              {set.id, set.first_run})
      .has_value();
}

std::optional<RunSet> find_set_past_retention(Sql& sql, Instant ended_before) {
  std::vector<RunSet> sets = select_run_sets(
      sql, "ended_at <= $1 AND content_deleted_at IS NULL ORDER BY ended_at LIMIT 1", {ended_before});
  if (sets.empty()) return std::nullopt;
  return std::move(sets.front());
}

void delete_page_of_content(Sql& sql, const Key& key, const RunSet& set, Instant now) {
  sql.lock("retention", set.id);
  for (const std::optional<Id>& file : {set.output_file, set.error_file}) {
    if (file) hide_file(sql, *file);
  }
  const Id first =
      sql.scalar("SELECT min(id) FROM results WHERE id BETWEEN $1 AND $2", {set.first_run, set.set_run()})
          .value_or(set.set_run());
  const Id last = end_of_page(sql, first, set.set_run());
  delete_content(sql, key, first, last);
  delete_shortcut_content(sql, set);
  if (last == set.set_run())
    sql.execute(
        "UPDATE run_sets SET content_deleted_at = $2, sealed_table = NULL, filename = NULL WHERE id = $1",
        {set.id, now});
}

bool discard_page(Sql& sql, const RunSet& set, Instant now) {
  constexpr Id runs_in_page = 32'768;
  // Without its key, a set that is half discarded cannot pass for the result of a repeated request.
  sql.execute("UPDATE run_sets SET is_disposable = 1, request_key = NULL WHERE id = $1", {set.id});
  const auto first =
      sql.scalar("SELECT min(id) FROM runs WHERE id BETWEEN $1 AND $2", {set.first_run, set.set_run()});
  if (!first) {
    sql.execute("UPDATE run_sets SET content_deleted_at = $2 WHERE id = $1", {set.id, now});
    return false;
  }
  const Id last = std::min(*first + runs_in_page - 1, set.set_run());
  sql.execute("DELETE FROM journal WHERE id >= $1 AND id < $2 AND request IS NULL",
              {journal_key(*first), journal_key(last + 1)});
  for (const char* table : {"results", "inputs", "runs"}) {
    sql.execute(fmt::format("DELETE FROM {} WHERE id BETWEEN $1 AND $2", table), {first, last});
  }
  return true;
}

}  // namespace otium::store
