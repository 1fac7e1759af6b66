#include "store/commit/leases.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "store/named_numbers.h"
#include "store/tables/journal.h"
#include "store/tables/requests_in_flight.h"

namespace otium::store {
namespace {

constexpr std::int64_t slices_per_claim = 64;
constexpr std::int64_t bytes_per_claim = 8 << 20;
constexpr std::int64_t orders_per_commit = 64;
constexpr std::int64_t due_calls_per_commit = 2048;
constexpr std::int64_t due_slices_per_commit = 8;

// A slice that wakes `never` has been stopped already, and waits only for provider batches.
constexpr Instant any_time = never - 1us;

// A condition on `run_sets s`, for the engine $1. One engine at a time works on a set with a cost limit,
// since only that engine knows what its calls in flight may yet cost.
constexpr std::string_view is_open_to_engine = R"((s.max_cost IS NULL OR NOT EXISTS (
    SELECT 1 FROM slices owned WHERE owned.owner IS NOT NULL AND owned.owner <> $1 AND owned.run_set_id = s.id)))";

// An order whose output is damaged is dropped, and its step stays parked.
std::optional<Json> open_output(Sql& sql, Vault& vault, Id account, Id run, std::string_view sealed) {
  const auto output = unless_damaged([&] { return unseal(vault.account_key(sql, account), sealed, run); });
  if (!output) return std::nullopt;
  return parse_json(*output, max_stored_depth).value_or(Json());
}

// While a slice has an owner it wakes `never`, unless a shortcut wakes it.
void take_slice(Sql& sql, Id engine, const SliceRange& slice, std::vector<SliceRange>& claimed) {
  if (sql.execute("UPDATE slices SET owner = $2, wake_at = $3 WHERE id = $1 AND owner IS NULL",
                  {slice.first, engine, never}) == 1) {
    claimed.push_back(slice);
  }
}

}  // namespace

// After an outage every lease has lapsed and every engine commits at once. They cannot deadlock, because each
// locks the rows that it will write, its own among them, in the order of their ids.
std::vector<Id> fence_lapsed_engines(Sql& sql, const Commit& commit, Instant lapsed_before) {
  const std::vector<Id> engines =
      sql.all("SELECT id FROM engines WHERE id IN ($1, $2) OR lease_until < $3 ORDER BY id",
              {commit.engine, commit.predecessor, lapsed_before}, [](Row& row) { return row.next<Id>(); });
  std::vector<Id> fenced;
  for (const Id engine : engines) {
    if (engine == commit.engine) {
      sql.execute("UPDATE engines SET commits = commits WHERE id = $1", {engine});
    } else if (sql.execute("DELETE FROM engines WHERE id = $1 AND (id = $2 OR lease_until < $3)",
                           {engine, commit.predecessor, lapsed_before}) == 1) {
      fenced.push_back(engine);
    }
  }
  return fenced;
}

Id renew_lease(Sql& sql, const Commit& commit) {
  const Instant until = commit.now + commit.lease;
  if (commit.engine == 0) {
    return sql.insert("INSERT INTO engines (commits, lease_until) VALUES ($1, $2) RETURNING id",
                      {commit.serial, until});
  }
  if (sql.execute("UPDATE engines SET commits = $2, lease_until = $3 WHERE id = $1 AND commits = $4",
                  {commit.engine, commit.serial, until, commit.serial - 1}) == 0) {
    throw Abort{{Fault::conflict, std::string(engine_fenced), "the engine's lease has passed to another"}};
  }
  return commit.engine;
}

void dismiss_engine(Sql& sql, Id engine) {
  sql.execute("DELETE FROM engines WHERE id = $1", {engine});
  sql.execute("UPDATE slices SET owner = NULL, wake_at = $2 WHERE owner = $1", {engine, at_once});
  sql.execute("DELETE FROM backlog WHERE engine_id = $1", {engine});
  sql.execute("DELETE FROM pool_shares WHERE engine_id = $1", {engine});
  release_all_requests(sql, engine);
}

std::vector<LiveSet> read_live_sets(Sql& sql, Id engine) {
  static const std::string select = fmt::format(R"(
      SELECT id, account_id, expires_at, cancelled_at, hit_cost_limit,
             CASE WHEN {} THEN (SELECT min(wake_at) FROM slices WHERE run_set_id = s.id AND owner IS NULL) END
      FROM run_sets s WHERE ended_at IS NULL AND {} ORDER BY expires_at, id)",
                                                is_open_to_engine, with_numbers("accepted = {accepted}"));
  return sql.all(select, {engine}, [](Row& row) {
    LiveSet live;
    row.into(live.set, live.account, live.expires_at);
    live.cancelled = row.next<std::optional<Instant>>().has_value();
    row.into(live.hit_cost_limit);
    live.wake_at = row.next<std::optional<Instant>>().value_or(never);
    if (live.cancelled && live.wake_at != never) live.wake_at = at_once;
    return live;
  });
}

bool claim_slices(Sql& sql, Id engine, const Claim& claim, Instant now, std::vector<SliceRange>& claimed) {
  static const std::string select_set =
      fmt::format("SELECT cancelled_at FROM run_sets s WHERE {} AND id = $2", is_open_to_engine);
  const std::optional<bool> cancelled = sql.one(select_set, {engine, claim.set}, [](Row& row) {
    return row.next<std::optional<Instant>>().has_value();
  });
  if (!cancelled.has_value()) return false;
  struct Due {
    SliceRange slice;
    std::int64_t bytes = 0;
    std::int64_t bytes_of_members = 0;
  };
  const auto due = sql.all(
      R"(SELECT id, last_run, bytes, coalesce(length(members), 0) FROM slices
         WHERE run_set_id = $1 AND owner IS NULL AND wake_at <= $2 ORDER BY wake_at, id LIMIT $3)",
      {claim.set, *cancelled ? any_time : now, slices_per_claim}, [&](Row& row) {
        Due found{.slice = {claim.set}};
        row.into(found.slice.first, found.slice.last, found.bytes, found.bytes_of_members);
        return found;
      });
  std::int64_t runs = 0;
  std::int64_t bytes = 0;
  for (const Due& next : due) {
    if (runs >= claim.runs || bytes >= bytes_per_claim) return true;
    take_slice(sql, engine, next.slice, claimed);
    runs += size_of_slice(next.slice, next.bytes_of_members);
    bytes += next.bytes;
  }
  return std::ssize(due) == slices_per_claim;
}

void release_slice(Sql& sql, const Release& release) {
  if (release.wake_at) {
    sql.execute(
        "UPDATE slices SET owner = NULL, wake_at = CASE WHEN wake_at < $2 THEN wake_at ELSE $2 END WHERE id "
        "= $1",
        {release.slice, release.wake_at});
  } else {
    sql.execute("DELETE FROM slices WHERE id = $1", {release.slice});
  }
}

std::vector<SliceRange> take_woken_slices(Sql& sql, Id engine) {
  return sql.all(
      "UPDATE slices SET wake_at = $3 WHERE owner = $1 AND wake_at = $2 RETURNING run_set_id, id, last_run",
      {engine, at_once, never},
      [](Row& row) { return SliceRange{row.next<Id>(), row.next<Id>(), row.next<Id>()}; });
}

std::vector<Order> take_orders(Sql& sql, Vault& vault, Id engine, std::vector<SliceRange>& claimed) {
  static const std::string select = fmt::format(R"(
      SELECT o.id, o.run_id, o.step, r.run_set_id, r.slice_id, l.last_run, s.account_id, o.sealed
      FROM orders o JOIN runs r ON r.id = o.run_id JOIN run_sets s ON s.id = r.run_set_id
      LEFT JOIN slices l ON l.id = r.slice_id
      WHERE l.owner = $1 OR (l.owner IS NULL AND {}) ORDER BY o.id LIMIT $2)",
                                                is_open_to_engine);
  std::vector<SliceRange> needed;
  std::vector<Order> orders = sql.all(select, {engine, orders_per_commit}, [&](Row& row) {
    Order order;
    SliceRange& slice = needed.emplace_back();
    row.into(order.id, order.run, order.step, slice.set, slice.first, slice.last);
    if (!order.step) return order;
    const Id account = row.next<Id>();
    std::optional<Json> output = open_output(sql, vault, account, order.run, row.next<std::string_view>());
    if (!output) return Order{.id = order.id};
    order.output = *std::move(output);
    return order;
  });
  for (const SliceRange& slice : needed) take_slice(sql, engine, slice, claimed);
  return orders;
}

// In the order of their runs, so that a slice is loaded once for all that a batch has for it. Those that
// follow an equal request come last, when its answer is stored.
std::vector<DueCall> take_due_calls(Sql& sql, Vault& vault, Id engine, std::vector<SliceRange>& claimed) {
  static const std::string select = fmt::format(R"(
      SELECT c.id, c.run_set_id, c.slice_id, c.step, c.element, c.stake, c.bytes, l.last_run, l.bytes
      FROM provider_calls c LEFT JOIN run_sets s ON s.id = c.run_set_id LEFT JOIN slices l ON l.id = c.slice_id
      WHERE c.batch_id = $2 AND (l.id IS NULL OR l.owner = $1 OR (l.owner IS NULL AND {}))
      ORDER BY c.follows, c.id LIMIT $3)",
                                                is_open_to_engine);
  std::vector<DueCall> due;
  std::map<Id, SliceRange> needed;
  std::int64_t bytes = 0;
  for (const auto& batch : read_due_batches(sql)) {
    const auto has_room = [&] {
      return bytes < bytes_per_claim && std::ssize(needed) <= due_slices_per_commit;
    };
    const std::int64_t wanted = due_calls_per_commit - std::ssize(due);
    if (wanted == 0 || !has_room()) break;
    std::optional<Key> key;
    if (batch->id != 0)
      key = unless_damaged([&] { return vault.account_key(sql, batch->account); }).value_or(Key());
    sql.each(select, {engine, batch->id, wanted}, [&](Row& row) {
      if (!has_room()) return;
      DueCall& next = due.emplace_back(DueCall{.batch = batch});
      ProviderCall& call = next.call;
      row.into(call.id, call.run_set, call.slice, call.task.step, call.task.element, call.stake,
               next.request_bytes);
      const auto last_run = row.next<std::optional<Id>>();
      if (last_run && needed.try_emplace(call.slice, SliceRange{call.run_set, call.slice, *last_run}).second)
        bytes += row.next<std::int64_t>();
      if (key) next.reply = read_reply(sql, *key, call.id);
      bytes += std::ssize(next.reply.body);
    });
  }
  for (const auto& [id, slice] : needed) take_slice(sql, engine, slice, claimed);
  return due;
}

std::int64_t take_share(Sql& sql, Id engine, const ShareRequest& request) {
  std::int64_t rivals = 0;
  std::int64_t wanted_by_rivals = 0;
  std::int64_t taken_by_rivals = 0;
  sql.each("SELECT wanted, taken FROM pool_shares WHERE pool = $1 AND engine_id <> $2",
           {request.pool, engine}, [&](Row& row) {
             const auto wanted = row.next<std::int64_t>();
             rivals += wanted > 0 ? 1 : 0;
             wanted_by_rivals += wanted;
             taken_by_rivals += row.next<std::int64_t>();
           });
  const std::int64_t fair = (request.ceiling + rivals) / (rivals + 1);
  const std::int64_t due = std::min(request.wanted, std::max(fair, request.ceiling - wanted_by_rivals));
  const std::int64_t share = std::max<std::int64_t>(std::min(due, request.ceiling - taken_by_rivals), 0);
  sql.execute(R"(INSERT INTO pool_shares VALUES ($1, $2, $3, $4)
                 ON CONFLICT (engine_id, pool) DO UPDATE SET wanted = $3, taken = $4)",
              {engine, request.pool, request.wanted, std::max(share, request.in_use)});
  return share;
}

}  // namespace otium::store
