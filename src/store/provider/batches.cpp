#include "store/provider/batches.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/json.h"

namespace otium::store {
namespace {

using State = ProviderBatch::State;

std::string dump_texts(const std::vector<std::string>& texts) {
  return Json(Json::Array(texts.begin(), texts.end())).dump();
}

std::vector<std::string> parse_texts(std::string_view dumped) {
  const Json list = parse_json(dumped).value_or(Json());
  std::vector<std::string> texts;
  for (const Json& text : list.elements()) texts.emplace_back(text.text());
  return texts;
}

ProviderBatch read_batch(Row& row) {
  ProviderBatch batch;
  BatchTarget& target = batch.target;
  row.into(batch.id, batch.run_set, target.pool, target.kind, target.model, target.endpoint, target.answerer,
           batch.opened_at, batch.direct.latest_start, batch.direct.time, batch.lines, batch.bytes,
           batch.tokens, batch.revision, batch.state, batch.is_withdrawn, batch.input_file, batch.asked_at,
           batch.remote_id, batch.is_guess, batch.finished, batch.trouble, batch.blocked_at, batch.account,
           batch.set_created_at, batch.set_expires_at);
  batch.is_set_cancelled = row.next<std::optional<Instant>>().has_value();
  batch.strangers = parse_texts(row.next<std::string_view>());
  batch.leftovers = parse_texts(row.next<std::string_view>());
  return batch;
}

std::vector<ProviderBatch> select_batches(Sql& sql, std::string_view condition, Values values) {
  const std::string select = fmt::format(R"(
      SELECT b.id, run_set_id, pool, kind, model, b.endpoint, answerer, opened_at, latest_start, direct_time,
             lines, bytes, tokens, revision, state, is_withdrawn, input_file, asked_at, remote_id, is_guess,
             finished, trouble, blocked_at, account_id, created_at, expires_at, cancelled_at, strangers, leftovers
      FROM provider_batches b CROSS JOIN run_sets s WHERE s.id = b.run_set_id AND {} ORDER BY b.id)",
                                         condition);
  return sql.all(select, values, read_batch);
}

}  // namespace

std::vector<ProviderBatch> read_batches(Sql& sql) { return select_batches(sql, "true", {}); }

std::vector<ProviderBatch> read_batches_of_set(Sql& sql, Id run_set) {
  return select_batches(sql, "run_set_id = $1", {run_set});
}

bool has_batches(Sql& sql) { return sql.scalar("SELECT min(id) FROM provider_batches").has_value(); }

std::vector<std::shared_ptr<const ProviderBatch>> read_due_batches(Sql& sql) {
  std::vector<std::shared_ptr<const ProviderBatch>> batches;
  if (!sql.scalar("SELECT min(id) FROM provider_calls")) return batches;
  batches.push_back(std::make_shared<const ProviderBatch>());
  for (ProviderBatch& batch : select_batches(sql, "state = $1", {State::due}))
    batches.push_back(std::make_shared<const ProviderBatch>(std::move(batch)));
  return batches;
}

Id open_batch(Sql& sql, Id run_set, const BatchTarget& target, Instant now) {
  return sql.insert(R"(
      INSERT INTO provider_batches (run_set_id, pool, kind, model, endpoint, answerer, opened_at, latest_start,
                                    direct_time)
      VALUES ($1, $2, $3, $4, $5, $6, $7, 0, 0) RETURNING id)",
                    {run_set, target.pool, target.kind, target.model, target.endpoint, target.answerer, now});
}

ProviderBatch find_or_open_batch(Sql& sql, Id run_set, const BatchTarget& target, Instant now) {
  const auto open = select_batches(sql, "run_set_id = $1 AND state = $2", {run_set, State::gathering});
  if (const auto found = std::ranges::find(open, target, &ProviderBatch::target); found != open.end())
    return *found;
  return {
      .id = open_batch(sql, run_set, target, now), .run_set = run_set, .target = target, .opened_at = now};
}

void save_size(Sql& sql, const ProviderBatch& batch) {
  sql.execute(
      R"(UPDATE provider_batches SET lines = $2, bytes = $3, tokens = $4, latest_start = $5, direct_time = $6
                 WHERE id = $1)",
      {batch.id, batch.lines, batch.bytes, batch.tokens, batch.direct.latest_start, batch.direct.time});
}

void save_batch(Sql& sql, const ProviderBatch& batch) {
  const std::int64_t saved = sql.execute(
      R"(
      UPDATE provider_batches
      SET revision = revision + 1, state = $3, is_withdrawn = $4, input_file = $5, asked_at = $6, remote_id = $7,
          is_guess = $8, strangers = $9, leftovers = $10, finished = $11, trouble = $12, latest_start = $13,
          blocked_at = $14
      WHERE id = $1 AND revision = $2)",
      {batch.id, batch.revision, batch.state, batch.is_withdrawn, batch.input_file, batch.asked_at,
       batch.remote_id, batch.is_guess, dump_texts(batch.strangers), dump_texts(batch.leftovers),
       batch.finished, batch.trouble, batch.direct.latest_start, batch.blocked_at});
  if (saved == 0)
    throw Abort{{Fault::conflict, std::string(batch_changed), "someone else has moved the batch on"}};
}

void save_trouble(Sql& sql, Id batch, std::string_view trouble, std::optional<Instant> blocked_at) {
  sql.execute("UPDATE provider_batches SET trouble = $2, blocked_at = $3 WHERE id = $1",
              {batch, trouble, blocked_at});
}

void delete_batch(Sql& sql, Id batch) {
  sql.execute(R"(DELETE FROM provider_batches
                        WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM provider_calls WHERE batch_id = $1))",
              {batch});
}

}  // namespace otium::store
