#include "service/views/run_sets.h"

#include <fmt/core.h>

#include "core/output.h"
#include "service/ownership.h"
#include "service/refusals.h"
#include "service/views/damage.h"
#include "store/retention.h"
#include "store/tables/runs.h"

namespace otium::service {
namespace {

// A page of run sets ends early once it describes this many steps, each of which takes a few kilobytes.
constexpr std::size_t steps_in_list = 4096;

// When no item succeeded, they probably all failed for the same cause. So the first item stands for all.
std::string explain_first_item(store::Sql& sql, const store::OpenSet& set) {
  const std::optional<store::StoredRun> first = store::find_run(sql, set, set.row.first_run);
  for (int step = 0; first && step < set.terms.step_count(); ++step) {
    if (first->run.result(step).status != StepStatus::failed || set.terms.step(step).is_helper) continue;
    return fmt::format("No item succeeded. In the first, `{}` failed: {}", set.terms.step(step).key,
                       core::explain(*first->run.task({step}).last));
  }
  return {};
}

std::string explain_failure(store::Sql& sql, const ViewedSet& set) {
  if (!set.damage.empty()) return set.damage;
  if (set.row.damage)
    return fmt::format("The run set was stopped because it cannot be loaded: {}.", *set.row.damage);
  if (set.row.status != core::RunStatus::failed) return {};
  const auto explained = store::unless_damaged([&] { return explain_first_item(sql, set); });
  return explained ? *explained
                   : fmt::format("The first item cannot be read: {}.", explained.error().message);
}

RunSetView read_run_set_view(const Context& context, store::Sql& sql, const store::RunSet& row) {
  const ViewedSet set = open_for_viewing(context, sql, row);
  return {.row = row,
          .plan = set.terms.plan,
          .pins = store::read_pins(sql, row),
          .progress = read_progress(context, sql, set),
          .set_run = store::find_run_status(sql, row.set_run()),
          .error = explain_failure(sql, set),
          .successors = store::find_successors(sql, row),
          .table = store::read_table(sql, set.key, row.id),
          .filename = store::read_filename(sql, row.id),
          .provider_batches = store::read_provider_batch_totals(sql, row.id),
          .model_conflicts = store::find_model_conflicts(sql, row.id)};
}

std::vector<store::RunSet> sets_matching(const Context& context, store::Sql& sql, Id account,
                                         const Page& page, std::string_view search) {
  if (search.empty()) {
    return store::select_run_sets(sql, "account_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
                                  {account, page.below(), page.rows_to_read()});
  }
  for (const IdKind kind : {IdKind::run_set, IdKind::batch}) {
    if (const std::optional<Id> id = context.vault.ids().decode(kind, search))
      return store::select_run_sets(sql, "account_id = $1 AND id < $2 AND id = $3",
                                    {account, page.below(), id});
  }
  return store::search_run_sets(sql, account, search, page.below(), page.rows_to_read());
}

}  // namespace

Result<RunSetView> get_run_set(const Context& context, Id account, Id run_set) {
  return context.database.read([&](store::Sql& sql) -> Result<RunSetView> {
    return read_run_set_view(context, sql, TRY(find_own_set(sql, account, run_set)));
  });
}

Result<Listing<RunSetView>> list_run_sets(const Context& context, Id account, const Page& page,
                                          std::string_view search) {
  TRY(check_label("search", search));
  return context.database.read([&](store::Sql& sql) {
    const auto [sets, has_more] = listing_of(sets_matching(context, sql, account, page, search), page);
    std::vector<RunSetView> rows;
    for (std::size_t steps = 0; rows.size() < sets.size() && steps < steps_in_list;) {
      rows.push_back(read_run_set_view(context, sql, sets[rows.size()]));
      steps += rows.back().plan->steps.size();
    }
    const bool is_cut_short = rows.size() < sets.size();
    return Listing<RunSetView>{std::move(rows), has_more || is_cut_short};
  });
}

Result<RunSetView> cancel_run_set(const Context& context, Id account, Id run_set) {
  TRY(context.database.write([&](store::Sql& sql) -> Result<> {
    store::request_cancel(sql, TRY(find_own_set(sql, account, run_set)), context.now());
    return {};
  }));
  context.wake_engine();
  return get_run_set(context, account, run_set);
}

Result<RunSetView> delete_run_set_content(const Context& context, Id account, Id run_set) {
  const auto delete_page = [&](store::Sql& sql) -> Result<bool> {
    const store::RunSet set = TRY(find_own_set(sql, account, run_set));
    if (!set.ended_at) {
      return fail(Fault::conflict, "still_running",
                  "This run set has not ended. Cancel it, and delete it once it has.");
    }
    if (set.content_deleted_at) return false;
    store::delete_page_of_content(sql, context.vault.account_key(sql, account), set, context.now());
    return true;
  };
  for (bool has_more = true; has_more;) has_more = TRY(context.database.write_to_free_space(delete_page));
  return get_run_set(context, account, run_set);
}

}  // namespace otium::service
