#include "store/provider/calls.h"

#include <utility>

#include "store/sql/key_list.h"
#include "store/sql/table_writer.h"

namespace otium::store {
namespace {

constexpr std::int64_t lines_in_page = 1024;
constexpr std::int64_t bytes_in_page = 1 << 20;

// Changes to `provider_counts`.
class CountWriter {
 public:
  void add(const ProviderCall& call, int change) {
    SubmittedCount& count = counts_[{call.run_set, call.task.step}];
    count.calls += change;
    count.stake += call.stake * change;
  }

  void write(Sql& sql) const {
    for (const auto& [where, count] : counts_) {
      sql.execute(R"(INSERT INTO provider_counts AS c VALUES ($1, $2, $3, $4)
                     ON CONFLICT (run_set_id, step) DO UPDATE SET calls = c.calls + $3, stake = c.stake + $4)",
                  {where.first, where.second, count.calls, count.stake});
      sql.execute("DELETE FROM provider_counts WHERE run_set_id = $1 AND calls = 0", {where.first});
    }
  }

 private:
  std::map<std::pair<Id, int>, SubmittedCount> counts_;
};

class CallWriter {
 public:
  void add(const Submissions::Line& line, Id batch, bool follows) {
    const ProviderCall& call = line.call;
    rows_.add({call.id, batch, follows, call.run_set, call.slice, call.task.step, call.task.element,
               line.request, call.stake, line.body.size(), line.tokens});
    counts_.add(call, 1);
  }

  void insert(Sql& sql) const {
    rows_.insert(sql);
    counts_.write(sql);
  }

 private:
  TableWriter rows_{"provider_calls",
                    {"id", "batch_id", "follows", "run_set_id", "slice_id", "step", "element", "request",
                     "stake", "bytes", "tokens"}};
  CountWriter counts_;
};

bool has_room(const ProviderBatch& batch, const Submissions& limits, const Submissions::Line& line) {
  const std::int64_t bytes = batch.bytes + std::ssize(line.body) + (batch.lines + 1) * most_bytes_around_body;
  return batch.lines == 0 || (batch.lines < limits.max_lines && bytes <= limits.max_bytes);
}

void make_ready(Sql& sql, ProviderBatch& batch) {
  batch.state = ProviderBatch::State::ready;
  save_size(sql, batch);
  save_batch(sql, batch);
}

}  // namespace

void insert_lines(Sql& sql, const Submissions& submissions) {
  TableWriter rows("provider_lines", {"id", "status", "sealed"});
  for (const Submissions::Line& line : submissions.lines)
    rows.add({line.call.id, 0, rows.keep(submissions.set->key.seal(line.body, line.call.id))});
  rows.insert(sql);
}

void insert_calls(Sql& sql, const Submissions& submissions, Instant now) {
  const auto gathering_batch = [&] {
    ProviderBatch found = find_or_open_batch(sql, submissions.set->row.id, submissions.target, now);
    found.direct = submissions.direct;
    return found;
  };
  CallWriter calls;
  ProviderBatch batch = gathering_batch();
  for (const Submissions::Line& line : submissions.lines) {
    if (!has_room(batch, submissions, line)) {
      make_ready(sql, batch);
      batch = gathering_batch();
    }
    calls.add(line, batch.id, /*follows=*/false);
    ++batch.lines;
    batch.bytes += std::ssize(line.body);
    batch.tokens += line.tokens;
  }
  save_size(sql, batch);
  calls.insert(sql);
}

void insert_followers(Sql& sql, std::span<const Follower> followers) {
  std::map<Id, Id> batches;  // each that is followed, or 0 if it has gone since it was looked up
  CallWriter calls;
  for (const auto& [call, followed] : followers) {
    const auto [batch, is_new] = batches.try_emplace(followed);
    if (is_new)
      batch->second = sql.scalar("SELECT id FROM provider_batches WHERE id = $1", {followed}).value_or(0);
    calls.add({call}, batch->second, /*follows=*/true);
  }
  calls.insert(sql);
}

void delete_calls(Sql& sql, std::span<const ProviderCall> calls) {
  static const KeyListStatement delete_rows(
      "DELETE FROM provider_calls WHERE id IN (SELECT column1 FROM {keys} AS k) RETURNING run_set_id, step, "
      "stake");
  static const KeyListStatement delete_lines(
      "DELETE FROM provider_lines WHERE id IN (SELECT column1 FROM {keys} AS k)");
  std::vector<KeyListStatement::Key> keys;
  keys.reserve(calls.size());
  for (const ProviderCall& call : calls) keys.emplace_back(call.id, 0);
  // A follower whose slice has ended has no owner, so another engine may have deleted it already.
  CountWriter counts;
  delete_rows.run(sql, keys, {}, [&](Row& row) {
    ProviderCall deleted;
    row.into(deleted.run_set, deleted.task.step, deleted.stake);
    counts.add(deleted, -1);
  });
  delete_lines.run(sql, keys);
  counts.write(sql);
}

std::map<std::int64_t, SubmittedRequest> find_submitted_requests(Sql& sql,
                                                                 std::span<const std::int64_t> requests) {
  static const KeyListStatement select(R"(
      SELECT c.request, b.id, b.run_set_id, b.latest_start
      FROM {keys} AS k CROSS JOIN provider_calls c CROSS JOIN provider_batches b
      WHERE c.request = k.column1 AND b.id = c.batch_id)");
  std::map<std::int64_t, SubmittedRequest> found;
  if (requests.empty() || !has_batches(sql)) return found;
  std::vector<KeyListStatement::Key> keys;
  keys.reserve(requests.size());
  for (const std::int64_t request : requests) keys.emplace_back(request, 0);
  select.run(sql, keys, {}, [&](Row& row) {
    std::int64_t request = 0;
    SubmittedRequest where;
    row.into(request, where.batch, where.run_set, where.latest_start);
    SubmittedRequest& first = found.try_emplace(request, where).first->second;
    if (where.latest_start < first.latest_start) first = where;
  });
  return found;
}

std::vector<SubmittedCount> read_submitted_counts(Sql& sql, Id run_set) {
  return sql.all("SELECT step, calls, stake FROM provider_counts WHERE run_set_id = $1 ORDER BY step",
                 {run_set}, [](Row& row) {
                   SubmittedCount count;
                   row.into(count.step, count.calls, count.stake);
                   return count;
                 });
}

LineReply read_reply(Sql& sql, const Key& key, Id call) {
  LineReply reply;
  sql.each("SELECT status, sealed FROM provider_lines WHERE id = $1 AND status <> 0", {call}, [&](Row& row) {
    const int status = row.next<int>();
    if (auto body = key.open(row.next<std::string_view>(), call)) reply = {status, *std::move(body)};
  });
  return reply;
}

std::vector<std::pair<Id, std::string>> read_requests(Sql& sql, const Key& key, Id batch, Id after) {
  Id last = after;
  std::int64_t bytes = 0;
  sql.each(
      "SELECT id, bytes FROM provider_calls WHERE batch_id = $1 AND follows = 0 AND id > $2 ORDER BY id "
      "LIMIT $3",
      {batch, after, lines_in_page}, [&](Row& row) {
        if (bytes >= bytes_in_page) return;
        row.into(last);
        bytes += row.next<std::int64_t>();
      });
  return sql.all(R"(
      SELECT id, (SELECT sealed FROM provider_lines WHERE id = c.id) FROM provider_calls c
      WHERE batch_id = $1 AND follows = 0 AND id > $2 AND id <= $3 ORDER BY id)",
                 {batch, after, last}, [&](Row& row) {
                   const Id call = row.next<Id>();
                   return std::pair(call, unseal(key, row.next<std::string_view>(), call));
                 });
}

void store_reply(Sql& sql, const Key& key, Id call, const LineReply& reply) {
  sql.execute(R"(UPDATE provider_lines SET status = $2, sealed = $3
                 WHERE id = $1 AND (status = 0 OR (status <> 200 AND $2 = 200)))",
              {call, reply.status, Bytes{key.seal(reply.body, call)}});
}

std::vector<Id> read_call_ids(Sql& sql, Id batch) {
  return sql.all("SELECT id FROM provider_calls WHERE batch_id = $1 AND follows = 0 ORDER BY id", {batch},
                 [](Row& row) { return row.next<Id>(); });
}

void split_off_replies(Sql& sql, const ProviderBatch& batch) {
  const ProviderBatch part{.id = open_batch(sql, batch.run_set, batch.target, batch.opened_at),
                           .direct = batch.direct,
                           .state = ProviderBatch::State::due,
                           .asked_at = batch.asked_at};
  sql.execute(R"(UPDATE provider_calls SET batch_id = $2 WHERE batch_id = $1 AND follows = 0
                 AND EXISTS (SELECT 1 FROM provider_lines l WHERE l.id = provider_calls.id AND l.status <> 0))",
              {batch.id, part.id});
  save_batch(sql, part);
}

void recount_batch(Sql& sql, ProviderBatch& batch) {
  sql.each(R"(SELECT count(*), CAST(sum(bytes) AS BIGINT), CAST(sum(tokens) AS BIGINT) FROM provider_calls
              WHERE batch_id = $1 AND follows = 0)",
           {batch.id}, [&](Row& row) { row.into(batch.lines, batch.bytes, batch.tokens); });
  save_size(sql, batch);
}

void split_off(Sql& sql, ProviderBatch batch, std::int64_t tokens) {
  ProviderBatch part{.id = open_batch(sql, batch.run_set, batch.target, batch.opened_at),
                     .direct = batch.direct};
  Id last = 0;
  bool is_full = false;
  sql.each(
      "SELECT id, bytes, tokens FROM provider_calls WHERE batch_id = $1 AND follows = 0 ORDER BY id LIMIT $2",
      {batch.id, batch.lines - 1}, [&](Row& row) {
        const Id call = row.next<Id>();
        const auto its_bytes = row.next<std::int64_t>();
        const auto its_tokens = row.next<std::int64_t>();
        is_full |= part.lines > 0 && part.tokens + its_tokens > tokens;
        if (is_full) return;
        last = call;
        ++part.lines;
        part.bytes += its_bytes;
        part.tokens += its_tokens;
      });
  sql.execute("UPDATE provider_calls SET batch_id = $3 WHERE batch_id = $1 AND follows = 0 AND id <= $2",
              {batch.id, last, part.id});
  make_ready(sql, part);
  batch.lines -= part.lines;
  batch.bytes -= part.bytes;
  batch.tokens -= part.tokens;
  make_ready(sql, batch);
}

}  // namespace otium::store
