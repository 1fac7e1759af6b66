#include "store/commit/commit.h"

#include <algorithm>
#include <set>

#include "store/commit/funding.h"
#include "store/commit/leases.h"
#include "store/commit/loading.h"
#include "store/commit/quarantine.h"
#include "store/commit/run_changes.h"
#include "store/commit/set_ending.h"
#include "store/named_numbers.h"
#include "store/set_input.h"
#include "store/tables/funds.h"
#include "store/tables/requests_in_flight.h"

namespace otium::store {
namespace {

// An account whose tools cannot be read has none, so that its tool steps fail and nothing else does.
std::vector<ToolRecord> readable_tools(Sql& sql, Vault& vault, Id account) {
  return unless_damaged([&] { return list_tools(sql, account, vault.account_key(sql, account)); })
      .value_or(std::vector<ToolRecord>());
}

Findings look_up(Sql& sql, Vault& vault, const Lookup& lookup) {
  const OpenSet& set = *lookup.set;
  const bool calls_tools =
      std::ranges::contains(set.terms.plan->steps, plan::StepKind::tool, &plan::Step::kind);
  return {.answers = find_answers(sql, set, lookup.queries),
          .tools = calls_tools ? readable_tools(sql, vault, set.row.account) : std::vector<ToolRecord>(),
          .submitted = find_submitted_requests(sql, lookup.requests)};
}

// Damage ends the list early, which fails the step.
core::OutputPage read_page(Sql& sql, const PageRequest& request) {
  return unless_damaged([&] { return read_output_page(sql, *request.set, request.step, request.from_run); })
      .value_or(core::OutputPage{.is_lost = true});
}

// What is to be read for the engine once its commit is stored.
struct SlicesToRead {
  std::vector<SliceRange> claimed;
  std::vector<SliceRange> woken;
};

class Transaction {
 public:
  Transaction(Sql& sql, Vault& vault, const Commit& commit, Receipt& receipt)
      : sql_(sql), vault_(vault), commit_(commit), receipt_(receipt) {}

  SlicesToRead run(bool is_only_engine) && {
    std::vector<Id> fenced;
    if (commit_.report || commit_.predecessor != 0) {
      fenced = fence_lapsed_engines(sql_, commit_, is_only_engine ? never : commit_.now);
    }
    receipt_.engine = renew_lease(sql_, commit_);
    std::int64_t shared_answers = 0;
    for (const SetChanges& changes : commit_.changes) shared_answers += write_runs(sql_, changes);
    for (const Id order : commit_.orders_done) sql_.execute("DELETE FROM orders WHERE id = $1", {order});
    for (const Submissions& submissions : commit_.submissions) insert_lines(sql_, submissions);

    // The bulk of the writing is done. What is left decides between engines, so they take turns at it.
    sql_.lock("engines");
    for (const Id engine : fenced) dismiss_engine(sql_, engine);
    merge_recent_answers(sql_, shared_answers);
    delete_calls(sql_, commit_.calls_collected);
    for (const Submissions& submissions : commit_.submissions) insert_calls(sql_, submissions, commit_.now);
    insert_followers(sql_, commit_.followers);
    release_requests(sql_, receipt_.engine, commit_.requests_to_release);
    receipt_.requests_elsewhere = take_requests(sql_, receipt_.engine, commit_.requests_to_take);
    for (const SetChanges& changes : commit_.changes) settle(changes);
    for (const SetBudget& budget : commit_.budgets)
      update_budget(sql_, budget.set, budget.unconfirmed_cost, budget.added_output_limit);
    receipt_.has_model_conflict = commit_.stops_on_model_change && has_live_model_conflict(sql_);
    if (commit_.resigns) {
      dismiss_engine(sql_, receipt_.engine);
      return {};
    }
    fund();
    claim();
    if (commit_.report) receipt_.overview = overview(*commit_.report);
    return {std::move(claimed_), std::move(woken_)};
  }

 private:
  void lock_account(Id account) {
    if (accounts_.insert(account).second) sql_.lock("account", account);
  }

  void record_resolved_models(const SetChanges& changes) {
    ResolvedModelWriter writer;
    for (const RunChange& change : changes.runs) {
      for (const auto& entry : change.entries) writer.add_entry(*entry);
    }
    const std::vector<ModelChange> model_changes = writer.write(sql_, changes.set->row.account);
    if (model_changes.empty() || commit_.stops_on_model_change) return;
    supersede_previous_models(sql_, changes.set->row.account);
    receipt_.model_changes.append_range(model_changes);
  }

  void settle(const SetChanges& changes) {
    lock_account(changes.set->row.account);
    write_consequences(sql_, vault_.ids(), changes, commit_.now);
    record_resolved_models(changes);
    if (changes.hit_cost_limit) stop_at_cost_limit(sql_, changes.set->row.id, commit_.now);
    bool slice_has_ended = false;
    for (const Release& release : changes.releases) {
      release_slice(sql_, release);
      slice_has_ended |= !release.wake_at;
      receipt_.made_work_due |= release.wake_at.has_value();
    }
    if (!slice_has_ended) return;
    receipt_.made_work_due |= conclude_set(sql_, vault_.ids(), changes.set->row, changes.set.get(), commit_);
  }

  void fund() {
    if (commit_.report) {
      for (const Id account : accounts_with_held_runs(sql_)) lock_account(account);
    }
    for (const Id account : accounts_) fund_held_runs(sql_, account, commit_.now, receipt_);
  }

  void claim() {
    if (commit_.report) {
      woken_ = take_woken_slices(sql_, receipt_.engine);
      receipt_.orders = take_orders(sql_, vault_, receipt_.engine, claimed_);
      receipt_.due_calls = take_due_calls(sql_, vault_, receipt_.engine, claimed_);
    }
    for (const Claim& claim : commit_.claims) {
      if (!claim_slices(sql_, receipt_.engine, claim, commit_.now, claimed_)) {
        receipt_.exhausted.push_back(claim.set);
      }
    }
  }

  Overview overview(const Report& report) {
    Overview overview{.live_sets = read_live_sets(sql_, receipt_.engine),
                      .gates = read_gates(sql_),
                      .engines = sql_.scalar("SELECT count(*) FROM engines").value_or(1)};
    replace_backlog(sql_, receipt_.engine, report.backlog);
    for (const ShareRequest& request : report.shares) {
      overview.shares[request.pool] = take_share(sql_, receipt_.engine, request);
    }
    for (const Id account : report.tool_accounts) {
      overview.tools[account] = readable_tools(sql_, vault_, account);
    }
    return overview;
  }

  Sql& sql_;
  Vault& vault_;
  const Commit& commit_;
  Receipt& receipt_;
  std::set<Id> accounts_;  // that it has locked
  std::vector<SliceRange> claimed_;
  std::vector<SliceRange> woken_;
};

}  // namespace

Result<Receipt> apply(Database& database, Vault& vault, const Commit& commit) {
  const bool is_only_engine = database.kind() == Database::Kind::sqlite;
  Receipt receipt;
  const SlicesToRead slices = TRY(database.write([&](Sql& sql) {
    receipt = {};
    return Transaction(sql, vault, commit, receipt).run(is_only_engine);
  }));
  if (slices.claimed.empty() && slices.woken.empty() && commit.lookups.empty() &&
      commit.page_requests.empty())
    return receipt;

  // Reading after the commit keeps others from waiting for it. Should it fail, the retry is fenced.
  std::vector<DamagedSlice> damaged;
  TRY(database.read([&](Sql& sql) {
    for (const Lookup& lookup : commit.lookups) receipt.findings.push_back(look_up(sql, vault, lookup));
    for (const PageRequest& request : commit.page_requests)
      receipt.pages.emplace_back(request, read_page(sql, request));
    std::tie(receipt.slices, damaged) = load_slices(sql, vault, slices.claimed);
    receipt.decisions = load_decisions(sql, vault, slices.woken);
    for (const LoadedSlice& slice : receipt.slices) {
      const Id account = slice.set->row.account;
      if (receipt.available.contains(account)) continue;
      receipt.available[account] = read_funds(sql, account, commit.now).available();
    }
  }));
  for (const DamagedSlice& slice : damaged) {
    TRY(database.write([&](Sql& sql) { quarantine(sql, vault, receipt.engine, slice, commit); }));
    receipt.made_work_due = true;
  }
  return receipt;
}

}  // namespace otium::store
