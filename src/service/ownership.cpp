#include "service/ownership.h"

#include <fmt/format.h>

#include "base/text.h"
#include "service/refusals.h"
#include "store/retention.h"
#include "store/set_input.h"

namespace otium::service {

Result<store::RunSet> find_own_set(store::Sql& sql, Id account, Id run_set) {
  std::optional<store::RunSet> set = store::find_run_set(sql, run_set);
  if (!set || set->account != account) return no_such(IdKind::run_set);
  return *std::move(set);
}

Result<store::RunSet> find_own_set_of_run(store::Sql& sql, Id account, Id run) {
  std::optional<store::RunSet> set = store::find_set_of_run(sql, run);
  if (!set || set->account != account) return no_such(IdKind::run);
  return *std::move(set);
}

Result<int> find_step(const plan::Plan& plan, std::string_view key) {
  if (const std::optional<int> step = plan.find_step(key)) return *step;
  std::vector<std::string_view> keys;
  keys.reserve(plan.steps.size());
  for (const plan::Step& step : plan.steps) keys.push_back(step.key);
  return fail(Fault::not_found, "unknown_node",
              fmt::format("No step is named `{}`. The steps are: {}.", excerpt(key), fmt::join(keys, ", ")));
}

store::OpenSet open_without_assets(const Context& context, store::Sql& sql, const store::RunSet& set) {
  store::RunSet bare = set;
  bare.asset_version.reset();
  store::OpenSet opened = store::open_set(sql, context.vault, std::move(bare));
  opened.row.asset_version = set.asset_version;
  return opened;
}

Result<RunStep> open_run_step(const Context& context, store::Sql& sql, Id account, Id run,
                              std::string_view key) {
  store::OpenSet set = store::open_set(sql, context.vault, TRY(find_own_set_of_run(sql, account, run)));
  const int step = TRY(find_step(*set.terms.plan, key));
  store::StoredRun stored = std::move(store::read_runs(sql, set, run, run).at(0));
  if (!stored.run.has_step(set.terms.step(step))) {
    return fail(
        Fault::not_found, "unknown_node",
        fmt::format("`{}` is a step of {}.", key, stored.run.is_set_run ? "each item's run" : "the set run"));
  }
  if (stored.run.is_set_run && store::has_content(sql, set.row))
    stored.run.input = store::gather_set_input(sql, set);
  return RunStep{std::move(set), std::move(stored), step};
}

Result<> require_content(store::Sql& sql, const store::RunSet& set) {
  if (store::has_content(sql, set)) return {};
  return fail(
      Fault::conflict, "content_purged",
      "This run set's inputs and results were deleted, on request or at the end of their retention period.");
}

}  // namespace otium::service
