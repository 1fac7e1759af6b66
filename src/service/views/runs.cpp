#include "service/views/runs.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "service/ownership.h"
#include "service/refusals.h"
#include "service/views/footprint.h"
#include "service/views/run_reader.h"

namespace otium::service {
namespace {

Failure bad_filter(std::string param, std::string message) {
  return fail(Fault::invalid, "invalid_parameter", std::move(message), std::move(param));
}

// The journal's index needs a status as well as the filter's step and reason. The step counts say which
// statuses occur.
Result<std::vector<store::StepEnding>> endings_matching(store::Sql& sql, const ViewedSet& set,
                                                        const RunFilter& filter) {
  if (!filter.node_key || !filter.reason)
    return bad_filter("node_key", "`node_key` and `reason` go together.");
  if (!set.damage.empty()) return fail(Fault::internal, "store_damaged", set.damage);
  const int step = TRY(find_step(*set.terms.plan, *filter.node_key));
  const std::optional<Reason> reason = parse_reason(*filter.reason);
  if (!reason)
    return bad_filter("reason",
                      fmt::format("`{}` is not a reason that a step can end for.", excerpt(*filter.reason)));
  std::vector<store::StepEnding> endings;
  for (const store::StepCount& count : store::read_step_counts(sql, set.row.id)) {
    if (count.step == step && count.reason == reason && count.runs > 0)
      endings.push_back({step, count.status, *reason});
  }
  return endings;
}

Result<std::vector<Id>> matching_runs(store::Sql& sql, const ViewedSet& set, const RunFilter& filter,
                                      const Page& page) {
  store::RunQuery query{.first = std::clamp(page.above(), set.row.first_run - 1, set.row.set_run()) + 1,
                        .last = set.row.last_item(),
                        .limit = page.rows_to_read()};
  if (filter.custom_id) query.custom_id_hash = set.key.blind(*filter.custom_id);
  if (filter.status) {
    query.status = core::parse_run_status(*filter.status);
    if (!query.status) {
      return bad_filter(
          "status",
          "`status` must be held, running, parked, succeeded, partial, failed, cancelled or expired.");
    }
  }
  if (!filter.node_key && !filter.reason) return store::select_runs(sql, set.row.id, query);

  std::vector<Id> runs;
  query.last = set.row.set_run();
  for (const store::StepEnding& ending : TRY(endings_matching(sql, set, filter))) {
    query.ending = ending;
    std::ranges::copy(store::select_runs(sql, set.row.id, query), std::back_inserter(runs));
  }
  std::ranges::sort(runs);
  return runs;
}

Result<Id> park_key_of_cursor(const Context& context, store::Sql& sql, Id account, std::string_view name) {
  const std::size_t colon = name.find(':');
  const std::optional<Id> run = context.vault.ids().decode(IdKind::run, name.substr(0, colon));
  if (!run || colon == std::string_view::npos)
    return bad_filter("after", "`after` must be the id of an entry of this list.");
  const store::OpenSet set = open_without_assets(context, sql, TRY(find_own_set_of_run(sql, account, *run)));
  return store::park_key(*run, TRY(find_step(*set.terms.plan, name.substr(colon + 1))));
}

}  // namespace

Result<RunView> get_run(const Context& context, Id account, Id run) {
  return context.database.read([&](store::Sql& sql) -> Result<RunView> {
    const RunReader reader(context, sql, TRY(find_own_set_of_run(sql, account, run)));
    return reader.view(reader.load(sql, run).value());
  });
}

Result<RunView> get_set_run(const Context& context, Id account, Id run_set) {
  return context.database.read([&](store::Sql& sql) -> Result<RunView> {
    const RunReader reader(context, sql, TRY(find_own_set(sql, account, run_set)));
    const ViewedSet& set = reader.set();
    if (auto run = reader.load(sql, set.row.set_run())) return reader.view(*std::move(run));
    if (!set.damage.empty()) return fail(Fault::not_found, "no_set_run", set.damage);
    if (!set.terms.plan->has_set_steps())
      return fail(Fault::not_found, "no_set_run", "This workflow has no set steps.");
    if (set.row.ended_at)
      return fail(Fault::not_found, "no_set_run", "This run set ended before its set steps began.");
    return fail(Fault::conflict, "still_running", "The set run begins once every item has ended.");
  });
}

Result<Listing<RunView>> list_runs(const Context& context, Id account, Id run_set, const RunFilter& filter,
                                   const Page& page) {
  return context.database.read([&](store::Sql& sql) -> Result<Listing<RunView>> {
    const RunReader reader(context, sql, TRY(find_own_set(sql, account, run_set)));
    BoundedListing<RunView> list(page.limit);
    for (const Id id : TRY(matching_runs(sql, reader.set(), filter, page))) {
      if (!list.has_room()) return std::move(list).finish(true);
      LoadedRun run = reader.load(sql, id).value();
      const std::size_t bytes = footprint_of(run.stored);
      list.add(reader.view(std::move(run)), bytes);
    }
    return std::move(list).finish(false);
  });
}

Result<Listing<ParkedStep>> list_parked(const Context& context, Id account,
                                        std::optional<std::string_view> after, std::int64_t limit) {
  return context.database.read([&](store::Sql& sql) -> Result<Listing<ParkedStep>> {
    Id last_seen = after ? TRY(park_key_of_cursor(context, sql, account, *after)) : 0;
    BoundedListing<ParkedStep> list(limit);
    std::optional<RunReader> reader;
    // Damaged runs are left out, since they cannot be resumed. So it may take several reads to fill the page.
    for (std::vector<Id> parks; !(parks = store::select_parks(sql, account, last_seen, limit + 1)).empty();
         last_seen = parks.back()) {
      for (const Id park : parks) {
        if (!list.has_room()) return std::move(list).finish(true);
        const Id id = park >> store::step_bits;
        if (!reader || id > reader->set().row.set_run())
          reader.emplace(context, sql, TRY(find_own_set_of_run(sql, account, id)));
        const LoadedRun run = reader->load(sql, id).value();
        if (!run.damage.empty()) continue;
        ParkedStep step =
            reader->parked_step(run.stored.run, static_cast<int>(park - store::park_key(id, 0)));
        const std::optional<Json>& schema = step.question.output_schema;
        const std::size_t bytes = footprint_of(run.stored) + (schema ? footprint_of(*schema) : 0);
        list.add(std::move(step), bytes);
      }
    }
    return std::move(list).finish(false);
  });
}

}  // namespace otium::service
