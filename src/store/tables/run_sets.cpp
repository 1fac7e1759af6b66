#include "store/tables/run_sets.h"

#include <fmt/core.h>

#include "store/named_numbers.h"
#include "store/price_encoding.h"

namespace otium::store {
namespace {

RunSet read_run_set(Row& row) {
  RunSet set;
  row.into(set.id, set.account, set.workflow_version, set.asset_version, set.endpoint, set.completion_window,
           set.input_file, set.output_lifetime, set.source, set.request_key, set.first_run, set.total,
           set.created_at, set.expires_at, set.cancelled_at, set.ended_at, set.status, set.outcome,
           set.output_file, set.error_file, set.content_deleted_at, set.job_id, set.first_set_id,
           set.reuses_account, set.is_disposable, set.has_labels, set.max_cost, set.hit_cost_limit,
           set.damage, set.shortcut_mode, set.shares_prefixes, set.unconfirmed_cost, set.added_output_limit);
  set.prices = decode_prices(row.next<std::string_view>());
  const Json again = parse_json(row.next<std::string_view>()).value_or(Json());
  for (const Json& key : again.elements()) set.steps_again.emplace_back(key.text());
  return set;
}

std::optional<RunSet> only(std::vector<RunSet> sets) {
  if (sets.empty()) return std::nullopt;
  return std::move(sets.front());
}

}  // namespace

std::vector<RunSet> select_run_sets(Sql& sql, std::string_view clause, Values values) {
  static const std::string select = with_numbers(R"(
      SELECT id, account_id, workflow_version_id, asset_version_id, endpoint, completion_window, input_file_id,
             output_lifetime, source_run_set_id, request_key, first_run, total, created_at, expires_at,
             cancelled_at, ended_at, status, outcome, output_file_id, error_file_id, content_deleted_at,
             job_id, first_set_id, reuses_account, is_disposable, has_labels, max_cost, hit_cost_limit, damage,
             shortcut_mode, shares_prefixes, unconfirmed_cost, added_output_limit, prices, steps_again
      FROM run_sets WHERE accepted = {accepted} AND )");
  return sql.all(select + std::string(clause), values, read_run_set);
}

std::optional<RunSet> find_run_set(Sql& sql, Id id) { return only(select_run_sets(sql, "id = $1", {id})); }

std::optional<RunSet> find_set_of_run(Sql& sql, Id run) {
  return only(select_run_sets(sql, "id = (SELECT run_set_id FROM runs WHERE id = $1)", {run}));
}

Id insert_run_set(Sql& sql, const RunSet& set) {
  const Json again = Json::Array(set.steps_again.begin(), set.steps_again.end());
  const Id id = sql.scalar(R"(
      INSERT INTO run_sets (account_id, workflow_version_id, asset_version_id, endpoint, completion_window, prices,
                            input_file_id, output_lifetime, source_run_set_id, steps_again, request_key,
                            first_run, total, created_at, staged_at, expires_at, job_id, first_set_id,
                            reuses_account, is_disposable, max_cost, shortcut_mode, has_labels, filename)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $14, $15, $16, $17, $18, $19, $20,
              $21, 1, coalesce((SELECT filename FROM files WHERE id = $7),
                               (SELECT filename FROM run_sets WHERE id = $9)))
      RETURNING id)",
                           {set.account,       set.workflow_version,  set.asset_version,
                            set.endpoint,      set.completion_window, encode_prices(set.prices),
                            set.input_file,    set.output_lifetime,   set.source,
                            again.dump(),      set.request_key,       set.first_run,
                            set.total,         set.created_at,        set.expires_at,
                            set.job_id,        set.first_set_id,      set.reuses_account,
                            set.is_disposable, set.max_cost,          set.shortcut_mode})
                    .value();
  if (set.id == 0) return id;
  sql.execute("UPDATE run_sets SET id = $2 WHERE id = $1", {id, set.id});
  return set.id;
}

void request_cancel(Sql& sql, const RunSet& set, Instant now) {
  sql.lock("account", set.account);
  sql.execute(
      "UPDATE run_sets SET cancelled_at = $2 WHERE id = $1 AND ended_at IS NULL AND cancelled_at IS NULL",
      {set.id, now});
}

void stop_at_cost_limit(Sql& sql, Id set, Instant now) {
  sql.execute(
      "UPDATE run_sets SET cancelled_at = $2, hit_cost_limit = 1 WHERE id = $1 AND cancelled_at IS NULL",
      {set, now});
}

void stop_for_damage(Sql& sql, Id set, std::string_view damage, Instant now) {
  sql.execute(
      "UPDATE run_sets SET cancelled_at = coalesce(cancelled_at, $2), damage = coalesce(damage, $3) WHERE id "
      "= $1",
      {set, now, damage});
}

void set_max_cost(Sql& sql, Id set, std::optional<Money> max_cost) {
  sql.execute("UPDATE run_sets SET max_cost = $2, unconfirmed_cost = 0 WHERE id = $1", {set, max_cost});
}

void update_budget(Sql& sql, Id set, Money unconfirmed_cost, std::int64_t added_output_limit) {
  sql.execute(R"(
      UPDATE run_sets
      SET unconfirmed_cost = $2,
          added_output_limit = CASE WHEN added_output_limit > $3 THEN added_output_limit ELSE $3 END
      WHERE id = $1)",
              {set, unconfirmed_cost, added_output_limit});
}

void set_prices(Sql& sql, Id set, const plan::PriceList& prices) {
  sql.execute("UPDATE run_sets SET prices = $2 WHERE id = $1", {set, encode_prices(prices)});
}

void mark_labelled(Sql& sql, Id set) {
  sql.execute("UPDATE run_sets SET has_labels = 1 WHERE id = $1", {set});
}

void add_result_bytes(Sql& sql, Id set, std::int64_t output_bytes, std::int64_t error_bytes) {
  if (output_bytes + error_bytes == 0) return;
  sql.execute(
      "UPDATE run_sets SET output_bytes = output_bytes + $2, error_bytes = error_bytes + $3 WHERE id = $1",
      {set, output_bytes, error_bytes});
}

std::vector<RunSet> find_successors(Sql& sql, const RunSet& set) {
  return select_run_sets(sql, "job_id = $1 AND source_run_set_id = $2 ORDER BY id", {set.job(), set.id});
}

}  // namespace otium::store
