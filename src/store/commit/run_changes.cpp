#include "store/commit/run_changes.h"

#include <map>

#include "store/shortcuts/shortcuts.h"
#include "store/tables/counts.h"
#include "store/tables/funds.h"
#include "store/tables/journal.h"
#include "store/tables/outbox.h"

namespace otium::store {
namespace {

// An ordinary batch has two files, as OpenAI's does.
bool is_error_line(const OpenSet& set, const RunChange& change) {
  return set.terms.is_ordinary() && change.after.status != core::RunStatus::succeeded;
}

void write_parks(Sql& sql, const SetChanges& changes) {
  const OpenSet& set = *changes.set;
  for (const RunChange& change : changes.runs) {
    for (const auto& entry : change.entries) {
      const Id park = park_key(change.run, entry->task.step);
      if (entry->leaves_park) sql.execute("DELETE FROM parks WHERE id = $1", {park});
      if (entry->status != StepStatus::parked) continue;
      sql.execute("INSERT INTO parks VALUES ($1, $2, $3)",
                  {park, set.row.account, entry->at + set.terms.step(entry->task.step).timeout});
    }
  }
}

void write_counts(Sql& sql, const SetChanges& changes) {
  const OpenSet& set = *changes.set;
  CountChanges counts;
  ProviderBatchTotals batch_totals;
  std::int64_t output_bytes = 0;
  std::int64_t error_bytes = 0;
  for (const RunChange& change : changes.runs) {
    for (const auto& entry : change.entries) {
      counts.add_entry(*entry);
      if (entry->attempt && entry->inherited_from == 0) batch_totals.add(*entry->attempt);
    }
    if (change.run == set.row.set_run()) continue;
    counts.add_runs({change.before.status, change.before.outcome}, -1);
    counts.add_runs({change.after.status, change.after.outcome}, 1);
    (is_error_line(set, change) ? error_bytes : output_bytes) += std::ssize(change.line);
  }
  counts.write(sql, set.row.id);
  add_provider_batch_totals(sql, set.row.id, batch_totals);
  add_result_bytes(sql, set.row.id, output_bytes, error_bytes);
}

void write_arrivals(Sql& sql, const SetChanges& changes) {
  std::map<int, std::int64_t> arrivals;  // by step
  for (const RunChange& change : changes.runs) {
    for (const auto& entry : change.entries) {
      if (entry->reason == Reason::deferred) ++arrivals[entry->task.step];
    }
  }
  for (const auto& [step, runs] : arrivals) count_arrivals(sql, changes.set->row.id, step, runs);
}

void enter_charge(Sql& sql, const OpenSet& set, int step, std::string_view product, const Purchases& bought,
                  Instant now) {
  const std::string_view label = product.empty() ? "tool" : product;
  sql.execute(
      R"(
      INSERT INTO ledger (account_id, kind, amount, run_set_id, node_key, product, attempts, input_tokens,
                          cached_tokens, output_tokens, created_at)
      VALUES ($1, 'charge', $2, $3, $4, $5, $6, $7, $8, $9, $10))",
      {set.row.account, Money{} - bought.cost, set.row.id, set.terms.step(step).key, label, bought.attempts,
       bought.usage.input_tokens, bought.usage.cached_tokens, bought.usage.output_tokens, now});
  sql.execute(R"(
      INSERT INTO daily_spending VALUES ($1, $2, $3, $4)
      ON CONFLICT (account_id, day, product) DO UPDATE SET amount = daily_spending.amount + $4)",
              {set.row.account, Instant(std::chrono::floor<std::chrono::days>(now)), label, bought.cost});
}

void write_money(Sql& sql, const SetChanges& changes, Instant now) {
  std::map<std::pair<int, std::string_view>, Purchases> purchases;
  Money reserving;
  for (const RunChange& change : changes.runs) {
    reserving += change.after.reserved - change.before.reserved;
    for (const auto& entry : change.entries) {
      if (!entry->attempt || entry->attempt->cost == Money{}) continue;
      purchases[{entry->task.step, entry->attempt->product}].add(*entry->attempt);
    }
  }
  Money charged;
  for (const auto& [what, bought] : purchases) {
    enter_charge(sql, *changes.set, what.first, what.second, bought, now);
    charged += bought.cost;
  }
  move_funds(sql, changes.set->row.account, charged, reserving, now);
}

void queue_run_events(Sql& sql, const PublicIds& ids, const SetChanges& changes, Instant now) {
  const OpenSet& set = *changes.set;
  Outbox outbox(sql, set.row.account);
  if (!outbox.is_wanted("run.parked") && !outbox.is_wanted("run.finished")) return;
  for (const RunChange& change : changes.runs) {
    const auto about_run = [&] {
      return Json::object({{"id", ids.encode(IdKind::run, change.run)},
                           {"run_set_id", ids.encode(IdKind::run_set, set.row.id)}});
    };
    for (const auto& entry : change.entries) {
      if (entry->status != StepStatus::parked) continue;
      outbox.queue("run.parked", about_run().set("node_key", set.terms.step(entry->task.step).key), now);
    }
    if (!has_ended(change.after.status)) continue;
    outbox.queue(
        "run.finished",
        about_run().set("status", name_of(change.after.status)).set("outcome", name_of(change.after.outcome)),
        now);
  }
}

}  // namespace

std::int64_t write_runs(Sql& sql, const SetChanges& changes) {
  const OpenSet& set = *changes.set;
  JournalWriter journal;
  TableWriter runs("runs", {"id", "status", "outcome", "started", "cancelling", "reserved", "needs", "cost",
                            "parked_for", "since"});
  ResultWriter results;
  for (const RunChange& change : changes.runs) {
    for (const auto& entry : change.entries) journal.add(set, change.item, *entry);
    const core::RunState& now = change.after;
    if (now != change.before) {
      runs.add({change.run, now.status, now.outcome, now.started, now.cancelling, now.reserved, now.needs,
                now.cost, now.parked_for, now.since});
    }
    if (has_ended(now.status)) results.add(set.key, change.run, change.line, is_error_line(set, change));
  }
  journal.insert(sql);
  runs.update(sql);
  results.insert(sql);
  write_parks(sql, changes);
  return journal.shared_answers();
}

void write_consequences(Sql& sql, const PublicIds& ids, const SetChanges& changes, Instant now) {
  if (changes.runs.empty()) return;
  write_counts(sql, changes);
  write_arrivals(sql, changes);
  write_money(sql, changes, now);
  queue_run_events(sql, ids, changes, now);
}

}  // namespace otium::store
