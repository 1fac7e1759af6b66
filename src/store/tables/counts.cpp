#include "store/tables/counts.h"

namespace otium::store {

Savings& Savings::operator+=(const Savings& other) {
  reused += other.reused;
  saved += other.saved;
  return *this;
}

void Purchases::add(const core::Attempt& attempt) {
  ++attempts;
  usage.input_tokens += attempt.usage.input_tokens;
  usage.cached_tokens += attempt.usage.cached_tokens;
  usage.output_tokens += attempt.usage.output_tokens;
  usage.reasoning_tokens += attempt.usage.reasoning_tokens;
  cost += attempt.cost;
}

core::RunCounts read_run_counts(Sql& sql, Id run_set) {
  core::RunCounts counts;
  sql.each("SELECT status, outcome, runs FROM run_counts WHERE run_set_id = $1 AND runs <> 0", {run_set},
           [&](Row& row) {
             core::StatusAndOutcome status;
             row.into(status.first, status.second);
             row.into(counts.runs[status]);
           });
  return counts;
}

std::vector<StepCount> read_step_counts(Sql& sql, Id run_set) {
  return sql.all(R"(
      SELECT step, status, reason, runs, inherited, attempts, input_tokens, cached_tokens, output_tokens, cost,
             reused, saved, reasoning_tokens, elements
      FROM step_counts WHERE run_set_id = $1 ORDER BY step, status, reason)",
                 {run_set}, [](Row& row) {
                   StepCount count;
                   core::Usage& usage = count.bought.usage;
                   row.into(count.step, count.status, count.reason, count.runs, count.inherited,
                            count.bought.attempts, usage.input_tokens, usage.cached_tokens,
                            usage.output_tokens, count.bought.cost, count.savings.reused, count.savings.saved,
                            usage.reasoning_tokens, count.elements);
                   return count;
                 });
}

Money read_cost(Sql& sql, Id run_set) {
  Money cost;
  for (const StepCount& count : read_step_counts(sql, run_set)) cost += count.bought.cost;
  return cost;
}

Money read_cost_of_account(Sql& sql, Id account) {
  return sql
      .scalar<Money>(
          R"(SELECT CAST(sum(c.cost) AS BIGINT) FROM run_sets s JOIN step_counts c ON c.run_set_id = s.id
                              WHERE s.account_id = $1)",
          {account})
      .value_or(Money{});
}

Savings read_all_savings(Sql& sql) {
  Savings all;
  sql.each("SELECT reused, saved FROM accounts", {}, [&](Row& row) {
    Savings one;
    row.into(one.reused, one.saved);
    all += one;
  });
  return all;
}

void ProviderBatchTotals::add(const core::Attempt& attempt) {
  saved += attempt.saved;
  direct_calls += attempt.direct_extra_cost ? 1 : 0;
  extra_cost += attempt.direct_extra_cost.value_or(Money{});
}

ProviderBatchTotals read_provider_batch_totals(Sql& sql, Id run_set) {
  ProviderBatchTotals totals;
  sql.each("SELECT batch_saved, batch_direct_calls, batch_extra_cost FROM run_sets WHERE id = $1", {run_set},
           [&](Row& row) { row.into(totals.saved, totals.direct_calls, totals.extra_cost); });
  return totals;
}

void add_provider_batch_totals(Sql& sql, Id run_set, const ProviderBatchTotals& increment) {
  if (increment.saved == Money{} && increment.direct_calls == 0) return;
  sql.execute(
      R"(UPDATE run_sets SET batch_saved = batch_saved + $2, batch_direct_calls = batch_direct_calls + $3,
                                     batch_extra_cost = batch_extra_cost + $4 WHERE id = $1)",
      {run_set, increment.saved, increment.direct_calls, increment.extra_cost});
}

void CountChanges::add_entry(const core::Entry& entry) {
  if (entry.is_handover()) return;
  if (auto model = find_resolved_model(entry)) models_.insert(*std::move(model));
  if (entry.leaves_park) --steps_[{entry.task.step, StepStatus::parked, Reason::none}].runs;
  StepCount& count = steps_[{entry.task.step, entry.status, entry.reason}];
  if (entry.attempt && entry.inherited_from == 0) count.bought.add(*entry.attempt);
  if (entry.label && entry.inherited_from != 0)
    count.savings += {1, entry.attempt ? entry.attempt->saved : Money{}};
  if (entry.task.is_element() && has_ended(entry.status)) ++count.elements;
  if (entry.task.is_element() || entry.status == StepStatus::ready) return;
  ++count.runs;
  if (entry.inherited_from != 0) ++count.inherited;
}

void CountChanges::write(Sql& sql, Id run_set) const {
  for (const auto& [status, change] : runs_.runs) {
    if (change == 0) continue;
    sql.execute(R"(
        INSERT INTO run_counts VALUES ($1, $2, $3, $4)
        ON CONFLICT (run_set_id, status, outcome) DO UPDATE SET runs = run_counts.runs + $4)",
                {run_set, status.first, status.second, change});
  }
  for (const ResolvedModel& model : models_) add_run_set_model(sql, run_set, model);
  Savings savings;
  for (const auto& [way, change] : steps_) {
    savings += change.savings;
    const auto& [step, status, reason] = way;
    const core::Usage& usage = change.bought.usage;
    sql.execute(R"(
        INSERT INTO step_counts AS c VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
        ON CONFLICT (run_set_id, step, status, reason) DO UPDATE
        SET runs = c.runs + $5, inherited = c.inherited + $6, attempts = c.attempts + $7,
            input_tokens = c.input_tokens + $8, cached_tokens = c.cached_tokens + $9,
            output_tokens = c.output_tokens + $10, cost = c.cost + $11, reused = c.reused + $12,
            saved = c.saved + $13, reasoning_tokens = c.reasoning_tokens + $14,
            elements = c.elements + $15)",
                {run_set, step, status, reason, change.runs, change.inherited, change.bought.attempts,
                 usage.input_tokens, usage.cached_tokens, usage.output_tokens, change.bought.cost,
                 change.savings.reused, change.savings.saved, usage.reasoning_tokens, change.elements});
  }
  if (savings.reused == 0) return;
  sql.execute(R"(UPDATE accounts SET reused = reused + $2, saved = saved + $3
                 WHERE id = (SELECT account_id FROM run_sets WHERE id = $1))",
              {run_set, savings.reused, savings.saved});
}

}  // namespace otium::store
