#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "core/journal.h"
#include "core/set_status.h"
#include "store/resolved_models.h"
#include "store/sql/sql.h"

namespace otium::store {

// Answers that were taken from the store, and what buying them would have cost.
struct Savings {
  std::int64_t reused = 0;
  Money saved;

  Savings& operator+=(const Savings& other);
};

// What was bought, and not reused.
struct Purchases {
  std::int64_t attempts = 0;
  core::Usage usage;
  Money cost;

  void add(const core::Attempt& attempt);
};

// One row for each way that a step has gone. Sum `bought` and `savings` over a step's rows for its totals.
struct StepCount {
  int step = 0;
  StepStatus status = StepStatus::succeeded;
  Reason reason = Reason::ok;
  std::int64_t runs = 0;       // that are parked, or have ended, in this way
  std::int64_t inherited = 0;  // those of them that bought nothing for it
  std::int64_t elements = 0;   // of the step's lists, that have ended in this way
  Purchases bought;
  Savings savings;
};

core::RunCounts read_run_counts(Sql& sql, Id run_set);  // the items only
std::vector<StepCount> read_step_counts(Sql& sql, Id run_set);
Money read_cost(Sql& sql, Id run_set);
Money read_cost_of_account(Sql& sql, Id account);
Savings read_all_savings(Sql& sql);  // of every account, ever

// A run set's calls on pools with `batch_api`.
struct ProviderBatchTotals {
  Money saved;  // How much less the calls in batches cost than direct calls would have.
  std::int64_t direct_calls = 0;
  Money extra_cost;  // How much more the direct calls cost than they would have in a batch.

  void add(const core::Attempt& attempt);  // Requires an attempt that was billed, not reused.
};

ProviderBatchTotals read_provider_batch_totals(Sql& sql, Id run_set);
void add_provider_batch_totals(Sql& sql, Id run_set, const ProviderBatchTotals& increment);

// Changes to one run set's counts.
class CountChanges {
 public:
  void add_runs(core::StatusAndOutcome status, std::int64_t count) { runs_.runs[status] += count; }
  void add_entry(const core::Entry& entry);
  // The caller holds the account's lock.
  void write(Sql& sql, Id run_set) const;

 private:
  core::RunCounts runs_;
  std::map<std::tuple<int, StepStatus, Reason>, StepCount> steps_;
  std::set<ResolvedModel> models_;
};

inline constexpr core::StatusAndOutcome while_running{core::RunStatus::running, core::Outcome::none};
inline constexpr core::StatusAndOutcome while_held{core::RunStatus::held, core::Outcome::none};

}  // namespace otium::store
