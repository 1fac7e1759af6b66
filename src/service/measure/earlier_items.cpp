#include "service/measure/earlier_items.h"

#include <algorithm>
#include <array>

#include "base/footprint.h"
#include "service/views/progress.h"
#include "store/tables/run_queries.h"

namespace otium::service {
namespace {

constexpr std::size_t most_input_bytes = std::size_t{64} << 20;

// A continuation has only the items that failed, so it is no fair sample.
std::vector<store::RunSet> latest_sets(store::Sql& sql, const store::OpenSet& set) {
  return store::select_run_sets(sql, R"(
      account_id = $1 AND content_deleted_at IS NULL AND source_run_set_id IS NULL AND workflow_version_id IN
      (SELECT id FROM workflow_versions WHERE account_id = $1 AND name = $2) ORDER BY id DESC LIMIT 3)",
                                {set.row.account, set.terms.plan->name});
}

// One run from each of `count` equal stretches, since files come sorted.
std::vector<Id> spread_over(const store::RunSet& set, std::int64_t count) {
  std::vector<Id> runs;
  for (std::int64_t stretch = 0; stretch < count; ++stretch) {
    const std::int64_t first = set.total * stretch / count;
    const auto length = static_cast<std::uint64_t>(set.total * (stretch + 1) / count - first);
    runs.push_back(set.first_run + first + static_cast<Id>(stable_hash(std::to_string(stretch)) % length));
  }
  return runs;
}

void measure_latest_sets(store::Sql& sql, const store::OpenSet& set, const core::Answerers& answerers,
                         std::int64_t enough_items, Measurer& measurer) {
  std::size_t bytes = 0;
  for (const store::RunSet& earlier : latest_sets(sql, set)) {
    for (const Id id :
         spread_over(earlier, std::min(earlier.total, enough_items - measurer.so_far().items))) {
      std::optional<store::StoredRun> stored = store::find_run_without_steps(sql, set.key, id);
      if (!stored || stored->run.input.is_null() || plan::check_input(*set.terms.plan, stored->run.input))
        continue;
      Replay replay{.run = {.id = id,
                            .custom_id = std::move(stored->run.custom_id),
                            .input = std::move(stored->run.input)},
                    .items = {stored->run.item}};
      if ((bytes += footprint_of(replay.run.input)) > most_input_bytes) return;
      replay.run.prepare(set.terms);
      replay_stored_answers(sql, set, answerers, std::array{&replay});
      measurer.add(replay);
    }
  }
}

// Takes the latest run set that was billed for every call of the same step. `exec` discards the content of
// earlier run sets, but keeps their counts.
std::optional<estimate::SetStepUsage> find_set_step_usage(const Context& context, store::Sql& sql,
                                                          const store::OpenSet& set, const plan::Step& step) {
  for (store::RunSet& row : store::select_run_sets(sql, R"(
      account_id = $1 AND source_run_set_id IS NULL AND ended_at IS NOT NULL AND workflow_version_id IN
      (SELECT id FROM workflow_versions WHERE account_id = $1 AND name = $2) ORDER BY id DESC LIMIT 16)",
                                                   {set.row.account, set.terms.plan->name})) {
    const auto earlier =
        store::unless_damaged([&] { return store::open_set(sql, context.vault, std::move(row)); });
    if (!earlier) continue;
    StepProgress progress{.settled = store::read_step_counts(sql, earlier->row.id)};
    std::erase_if(progress.settled, [&](const store::StepCount& count) {
      const plan::Step& counted = earlier->terms.step(count.step);
      return counted.request_digest != step.request_digest || counted.product != step.product;
    });
    const auto has_succeeded = [](const store::StepCount& count) {
      return count.status == StepStatus::succeeded && count.runs > 0;
    };
    const store::Purchases billed = progress.bought();
    if (billed.attempts > 0 && progress.savings().reused == 0 &&
        std::ranges::any_of(progress.settled, has_succeeded))
      return estimate::SetStepUsage{earlier->row.total, billed.attempts, billed.usage.input_tokens,
                                    billed.usage.output_tokens};
  }
  return std::nullopt;
}

// More steps count for more than more items.
std::pair<std::int64_t, std::int64_t> worth_of(const estimate::Measurements& measured) {
  return {std::ranges::count_if(measured.steps, &estimate::StepMeasurement::has_answers), measured.items};
}

}  // namespace

Result<estimate::Measurements> best_measurements(const Context& context, const store::OpenSet& set,
                                                 const core::Answerers& answerers, const Measurer& own,
                                                 std::int64_t rows) {
  // Nothing is taken from these answers, so any of the account's will do, however old.
  store::OpenSet with_all_answers = set;
  with_all_answers.row.reuses_account = true;
  with_all_answers.terms.reuse = {.set = set.row.id, .spans_account = true};
  // What a shortcut would save shows only in a larger sample.
  const std::int64_t enough_items = set.terms.plan->has_shortcuts() ? 1500 : 500;
  return context.database.read([&](store::Sql& sql) {
    Measurer earlier(with_all_answers.terms);
    measure_latest_sets(sql, with_all_answers, answerers, enough_items, earlier);
    const Measurer& best = worth_of(earlier.so_far()) > worth_of(own.so_far()) ? earlier : own;
    estimate::Measurements measured = best.finish(sql, context.config, rows);
    for (int index = 0; index < set.terms.step_count(); ++index) {
      const plan::Step& step = set.terms.step(index);
      if (step.lists_outputs_of && step.kind == plan::StepKind::model)
        measured.steps[index].set_usage = find_set_step_usage(context, sql, set, step);
    }
    return measured;
  });
}

}  // namespace otium::service
