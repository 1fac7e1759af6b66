#include "invariants.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "store/tables/journal.h"
#include "violation.h"

namespace otium::simulation {
namespace {

// `breach` selects the id of something that breaks the promise. Run statuses: 0 running, 1 held, 2 parked,
// then the endings. Step statuses: 3 parked, 4 succeeded, then the other endings. Reasons: 23 deferred, 24
// learned, and from 25 the extra charges, of which 27 is a truncation. A journal key is the run's << 23.
struct Promise {
  std::string_view words;
  std::string_view breach;
};

constexpr auto after_every_commit = std::to_array<Promise>({
    {"a balance is the sum of its ledger",
     "SELECT id FROM accounts a WHERE balance <> (SELECT total(amount) FROM ledger WHERE account_id = a.id)"},
    {"the ledger charges exactly the answers that are stored",
     R"(SELECT id FROM run_sets s WHERE (SELECT -total(amount) FROM ledger WHERE run_set_id = s.id) <>
        (SELECT total(cost) FROM journal WHERE id >= s.first_run << 23 AND id < (s.first_run + s.total + 1) << 23))"},
    {"a run costs what its attempts did",
     R"(SELECT id FROM runs r
        WHERE cost <> (SELECT total(cost) FROM journal WHERE id >= r.id << 23 AND id < (r.id + 1) << 23))"},
    {"an account has reserved what its runs hold",
     R"(SELECT id FROM accounts a WHERE reserved <>
        (SELECT total(r.reserved) FROM runs r JOIN run_sets s ON s.id = r.run_set_id WHERE s.account_id = a.id))"},
    {"no attempt has two charges",
     "SELECT id >> 23 FROM journal WHERE attempt > 0 AND reason < 25 GROUP BY id >> 23, step, element, "
     "attempt HAVING "
     "count(*) > 1"},
    {"a task ends once",
     "SELECT id >> 23 FROM journal WHERE status >= 4 GROUP BY id >> 23, step, element HAVING count(*) > 1"},
    {"an ended run holds no reservation",
     "SELECT id FROM runs WHERE (status > 2 AND reserved <> 0) OR reserved < 0"},
    {"a run has an output line once it has ended, and no sooner",
     "SELECT id FROM runs r WHERE (status > 2) <> EXISTS (SELECT 1 FROM results WHERE id = r.id)"},
    {"every live run has an owner, a provider's batch, a shortcut, or a slice that wakes in time for it",
     R"(SELECT r.id FROM runs r JOIN run_sets s ON s.id = r.run_set_id LEFT JOIN slices l ON l.id = r.slice_id
        WHERE r.status <= 2 AND NOT coalesce(
          CASE WHEN l.owner IS NOT NULL THEN l.owner IN (SELECT id FROM engines)
               WHEN r.id IN (SELECT id >> 23 FROM provider_calls) THEN 1
               WHEN r.status = 0 THEN l.wake_at < 1000000 OR (l.wake_at <= s.expires_at AND EXISTS
                 (SELECT 1 FROM journal WHERE id >= r.id << 23 AND id < (r.id + 1) << 23
                  GROUP BY step HAVING count(*) = 1 AND min(reason) = 23))
               ELSE l.wake_at <= s.expires_at AND NOT EXISTS
                 (SELECT 1 FROM parks WHERE id BETWEEN r.id << 8 AND (r.id << 8) + 255 AND timeout_at < l.wake_at) END,
          0))"},
    {"a set has ended when all its runs have, and no sooner",
     R"(SELECT id FROM run_sets s WHERE (ended_at IS NULL) <>
        EXISTS (SELECT 1 FROM runs WHERE id BETWEEN s.first_run AND s.first_run + s.total AND status <= 2))"},
    {"the counts are what a recount gives",
     R"(SELECT run_set_id FROM (
          SELECT run_set_id, status, outcome, runs FROM run_counts UNION ALL
          SELECT s.id, r.status, r.outcome, -1 FROM runs r JOIN run_sets s ON s.id = r.run_set_id
          WHERE r.id < s.first_run + s.total)
        GROUP BY run_set_id, status, outcome HAVING sum(runs) <> 0)"},
    {"a parked run is in the inbox, and an ended one is not",
     R"(SELECT id FROM runs r WHERE status >= 2
        AND (status = 2) <> EXISTS (SELECT 1 FROM parks WHERE id BETWEEN r.id << 8 AND (r.id << 8) + 255))"},
    {"a submitted task has its row until it is collected, and its run lives as long if the call is its own",
     R"(SELECT id >> 23 FROM journal j WHERE status = 2 AND reason <> 23 AND (id IN (SELECT id FROM provider_calls)) <>
        NOT EXISTS (SELECT 1 FROM journal WHERE id > j.id AND id >> 23 = j.id >> 23 AND id < j.id + (1 << 23)
                    AND step = j.step AND element IN (j.element, -1))
        AND id NOT IN (SELECT id FROM provider_calls WHERE follows = 1))"},
    {"the counts of submitted calls are what a recount gives",
     R"(SELECT run_set_id FROM (SELECT run_set_id, step, calls, stake FROM provider_counts UNION ALL
                                SELECT run_set_id, step, -1, -stake FROM provider_calls)
        GROUP BY run_set_id, step HAVING sum(calls) <> 0 OR sum(stake) <> 0)"},
    {"a shortcut has counted each run that came to it, once",
     R"(SELECT c.id FROM shortcuts c JOIN run_sets s ON s.id = c.run_set_id WHERE c.arrived <>
        (SELECT count(DISTINCT id >> 23) FROM journal
         WHERE id >= s.first_run << 23 AND id < (s.first_run + s.total) << 23 AND step = c.step AND reason = 23))"},
});

// A replica may reserve money that another has just taken. It then returns it, and sends no call on it.
constexpr Promise within_limits{"spending stays within the balance and the monthly limit",
                                "SELECT id FROM accounts WHERE balance < 0 OR spent > monthly_limit"};

constexpr Promise within_max_cost{
    "a run set stays within its cost limit",
    "SELECT id FROM run_sets s WHERE max_cost < (SELECT -total(amount) FROM ledger WHERE run_set_id = s.id)"};

constexpr auto at_end = std::to_array<Promise>({
    {"every item ends", "SELECT id FROM runs WHERE status <= 2"},
    {"answers never cross accounts",
     R"(SELECT r.id FROM journal j JOIN runs r ON r.id = j.id >> 23 JOIN run_sets s ON s.id = r.run_set_id
        JOIN runs buyer ON buyer.id = j.inherited_from JOIN run_sets theirs ON theirs.id = buyer.run_set_id
        WHERE theirs.account_id <> s.account_id)"},
    {"answers come from another job only where that was asked for",
     R"(SELECT r.id FROM journal j JOIN runs r ON r.id = j.id >> 23 JOIN run_sets s ON s.id = r.run_set_id
        JOIN runs buyer ON buyer.id = j.inherited_from JOIN run_sets theirs ON theirs.id = buyer.run_set_id
        WHERE s.reuses_account = 0 AND coalesce(theirs.job_id, theirs.id) <> coalesce(s.job_id, s.id))"},
    {"a job buys an item's accepted answer once, unless the step is forced or never reused",
     R"(SELECT r.id FROM journal j JOIN runs r ON r.id = j.id >> 23 JOIN run_sets s ON s.id = r.run_set_id
        JOIN workflow_versions w ON w.id = s.workflow_version_id
        WHERE j.status = 4 AND j.attempt > 0 AND j.inherited_from = 0 AND s.steps_again = '[]'
        GROUP BY coalesce(s.job_id, s.id), coalesce(r.item, r.id), j.step, j.request,
                 CASE WHEN w.name = 'label' AND j.step = 2 THEN coalesce(s.first_set_id, s.id) END
        HAVING count(*) > 1)"},
    {"a run set buys each try of a shared request once",
     R"(SELECT r.id FROM journal j JOIN runs r ON r.id = j.id >> 23 JOIN run_sets s ON s.id = r.run_set_id
        JOIN workflow_versions w ON w.id = s.workflow_version_id
        WHERE w.name = 'label' AND j.step < 2 AND j.request IS NOT NULL AND j.inherited_from = 0
        GROUP BY s.id, j.request, j.attempt HAVING count(*) > 1)"},
    {"a learned output is free, and is never taken for the model's answer",
     "SELECT id >> 23 FROM journal WHERE reason = 24 AND (attempt > 0 OR cost <> 0 OR request IS NOT NULL)"},
    {"a learned output comes from a shortcut that has concluded its audit",
     R"(SELECT r.id FROM journal j JOIN runs r ON r.id = j.id >> 23 WHERE j.reason = 24 AND NOT EXISTS
        (SELECT 1 FROM shortcuts WHERE run_set_id = r.run_set_id AND step = j.step AND spared_calls > 0))"},
    {"what is reused is free", "SELECT id >> 23 FROM journal WHERE inherited_from <> 0 AND cost <> 0"},
    {"an item is continued once",
     R"(SELECT source_run_id FROM runs r JOIN run_sets s ON s.id = r.run_set_id
        WHERE s.request_key LIKE 'continue:%' GROUP BY source_run_id HAVING count(*) > 1)"},
    {"nothing is left behind",
     R"(SELECT id FROM slices UNION ALL SELECT id FROM parks UNION ALL SELECT id FROM orders UNION ALL
        SELECT id FROM provider_batches UNION ALL SELECT id FROM provider_calls UNION ALL
        SELECT id FROM provider_lines)"},
});

void check(store::Sql& sql, const Promise& promise) {
  if (const auto id = sql.scalar(promise.breach))
    throw Violation(fmt::format("{} (id {})", promise.words, *id));
}

std::optional<StepStatus> stored_status(store::Sql& sql, Id run, core::TaskId task, int& attempts) {
  std::optional<StepStatus> status;
  sql.each(
      "SELECT status, attempt * (reason < 25) FROM journal WHERE id >= $1 AND id < $2 AND step = $3 AND "
      "element = $4 "
      "AND reason <> 23 ORDER BY id",
      {store::journal_key(run), store::journal_key(run + 1), task.step, task.element}, [&](store::Row& row) {
        row.into(status);
        attempts = std::max(attempts, row.next<int>());
      });
  return status;
}

}  // namespace

void Invariants::add_account_bills(const Bills& bills) {
  for (const auto& [account, bill] : bills) account_bills_[account] += bill;
}

// A provider's batch costs half, so it bills as much as it saves.
void Invariants::check_bills(store::Sql& sql) const {
  for (const auto& [set, bill] : set_bills_) {
    require(!sql.scalar("SELECT id FROM run_sets WHERE id = $1 AND batch_saved + $2 > max_cost", {set, bill}),
            "the backend's bill for a run set stays within its cost limit");
  }
  for (const auto& [account, bill] : account_bills_) {
    const auto charged = sql.scalar<Money>(
        "SELECT -sum(amount) FROM ledger WHERE account_id = $1 AND kind = 'charge'", {account});
    require(bill <= charged.value_or(Money{}),
            "an account under a limit is charged at least the backend's bill");
  }
}

void Invariants::check_after_commit() {
  must(database_.read([&](store::Sql& sql) {
    for (const Promise& promise : after_every_commit) check(sql, promise);
    if (honours_limits_) {
      check(sql, within_limits);
      check(sql, within_max_cost);
      check_bills(sql);
    }

    std::size_t ended = 0;
    sql.each(R"(SELECT id, printf('%d %d %d %d %d', status, outcome, cost, since,
                                  (SELECT max(id) FROM journal WHERE id < (r.id + 1) << 23))
                FROM runs r WHERE status > 2)",
             {}, [&](store::Row& row) {
               const Id run = row.next<Id>();
               const auto record = row.next<std::string_view>();
               require(ended_runs_.try_emplace(run, record).first->second == record,
                       "an ended run never changes");
               ++ended;
             });
    require(ended == ended_runs_.size(), "an ended run never changes");
  }));
}

void Invariants::check_at_end() {
  must(database_.read([&](store::Sql& sql) {
    for (const Promise& promise : at_end) check(sql, promise);
  }));
}

// A line's id ends in the journal key of the entry that submitted it. Input costs 1,000 a token in a direct
// call, and output 2,000.
void Invariants::check_purchases(const Provider& provider) {
  require(!provider.has_customer_data(), "what was sent to a provider is deleted there");
  require(!provider.has_deleted_a_strangers_batch(), "nobody else's batch is deleted");
  must(database_.read([&](store::Sql& sql) {
    std::set<Id> calls;
    std::map<std::string, std::optional<Id>> accounts;  // by batch
    for (const Provider::Line& line : provider.lines_run()) {
      const Id call = std::stoll(line.id.substr(line.id.find('-') + 1), nullptr, 16);
      require(calls.insert(call).second, "a provider runs a submitted call once");
      const auto account = sql.scalar(
          "SELECT account_id FROM run_sets WHERE id = (SELECT run_set_id FROM runs WHERE id = $1 >> 23)",
          {call});
      require(accounts.try_emplace(line.batch, account).first->second == account,
              "a provider's batch has one account's calls");
      const auto is_charged = sql.scalar(R"(
          SELECT next.attempt > 0 AND (next.request IS NOT NULL OR next.reason = 27) AND next.inherited_from = 0
                 AND 2 * next.cost = 1000 * next.input_tokens + 2000 * next.output_tokens
          FROM journal j JOIN journal next ON next.id > j.id AND next.step = j.step AND next.element = j.element
          WHERE j.id = $1 AND next.id >> 23 = j.id >> 23 ORDER BY next.id LIMIT 1)",
                                         {call});
      require(
          is_charged == (line.is_answer ? 1 : 0),
          "every answer of a provider's batch is stored for reuse and charged at half, and nothing else is");
    }
  }));
}

std::int64_t Invariants::count_failures(Id set) {
  return must(database_.read([&](store::Sql& sql) {
    return sql
        .scalar("SELECT count(*) FROM runs WHERE run_set_id = $1 AND status <> $2",
                {set, core::RunStatus::succeeded})
        .value();
  }));
}

void Invariants::check_call(Id engine, const engine::ReadyTask& task) {
  must(database_.read([&](store::Sql& sql) {
    const core::Run& run = task.resident->run;
    if (sql.scalar("SELECT owner FROM slices WHERE id = $1", {task.resident->slice_id}) != engine) return;
    require(sql.scalar("SELECT started FROM runs WHERE id = $1", {run.id}) == 1,
            "a run starts only once its cost is reserved");
    int attempts = 0;
    const std::optional<StepStatus> own = stored_status(sql, run.id, task.id, attempts);
    require(!own || !has_ended(*own), "a committed step is not called again");
    require(own != StepStatus::running, "a task that is in a provider's batch is not called");
    require(attempts == run.task(task.id).attempts, "a retry is sent only once its rejection is durable");
    const auto& request = run.task(task.id).request;
    require(requests_.try_emplace({run.id, task.id}, request).first->second == request,
            "a task asks the same whenever its run is loaded");
    if (task.step().shortcut && attempts == 0) {
      const auto decision =
          store::DecisionReader(sql, *task.resident->set->open).decision_for(run.id, task.id.step);
      require(decision && !decision->learned_answer,
              "a row is asked only once its shortcut has durably decided so");
    }
    for (const int upstream : task.step().upstream) {
      const std::optional<StepStatus> status = stored_status(sql, run.id, {upstream}, attempts);
      require(status && has_ended(*status), "no call is sent before its cause is durable");
    }
  }));
}

bool Invariants::is_enrolled(Id engine) {
  return must(database_.read([&](store::Sql& sql) {
    return sql.scalar("SELECT id FROM engines WHERE id = $1", {engine}).has_value();
  }));
}

}  // namespace otium::simulation
