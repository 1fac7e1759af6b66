#include "service/measure/shortcut_rerun.h"

#include <algorithm>

#include "core/pricing.h"
#include "engine/shortcuts/row_features.h"

namespace otium::service {

ShortcutRerunEstimate::ShortcutRerunEstimate(const Context& context, store::Sql& sql,
                                             const store::OpenSet& set, std::int64_t row_count,
                                             estimate::Estimator estimator)
    : set_(set), estimator_(std::move(estimator)) {
  for (const store::Shortcut& earlier : store::find_shortcuts_by_size(sql, set.row, row_count)) {
    const auto earlier_set = store::unless_damaged([&] {
      return store::open_set(sql, context.vault, store::find_run_set(sql, earlier.run_set).value());
    });
    if (!earlier_set) continue;
    const std::vector<plan::Step>& steps = set.terms.plan->steps;
    const auto same_step = std::ranges::find(steps, earlier_set->terms.step(earlier.step).request_digest,
                                             &plan::Step::request_digest);
    const auto step = static_cast<int>(same_step - steps.begin());
    if (same_step == steps.end() || !same_step->shortcut ||
        std::ranges::contains(steps_, step, &DecidedStep::step))
      continue;
    const store::ShortcutState state = store::read_state(sql, set.key, earlier);
    if (!engine::can_reuse_decisions(sql, set.terms, step, earlier, state)) continue;
    DecidedStep& decided = steps_.emplace_back(step, earlier.digest.value(),
                                               engine::ShortcutDigest(context.config, set.terms, step),
                                               store::read_marks(sql, set.key, earlier, row_count));
    for (const std::string& answer : state.answers)
      decided.answers.push_back(std::make_shared<const std::string>(answer));
  }
}

void ShortcutRerunEstimate::add_rows(store::Sql& sql, const core::Answerers& answerers,
                                     std::span<Replay> rows) {
  std::vector<Replay*> valid_rows;
  for (Replay& replay : rows) {
    const std::size_t index = row_count_++;
    if (!replay.run.input_problem.empty()) continue;
    valid_rows.push_back(&replay);
    for (const DecidedStep& decided : steps_) {
      if (index < decided.marks.size() && decided.marks[index].stage() == learning::Stage::learned)
        replay.run.progress_of(decided.step).decision = {decided.answers.at(decided.marks[index].label())};
    }
  }
  replay_stored_answers(sql, set_, answerers, valid_rows);
  for (const Replay& replay : rows) add_replayed_row(replay);
}

void ShortcutRerunEstimate::add_replayed_row(const Replay& replay) {
  const core::Run& run = replay.run;
  for (DecidedStep& decided : steps_) {
    const core::Entry* attempt = engine::find_last_attempt(replay.journal, decided.step);
    const bool has_request =
        attempt || run.task({decided.step}).request || run.result(decided.step).reason == Reason::learned;
    decided.digest.add_row(has_request ? engine::hash_row_request(set_.terms, run, decided.step, attempt)
                                       : 0);
  }
  if (!run.input_problem.empty()) return estimator_.add_invalid_input();
  estimator_.add(core::so_far(run), run.custom_id);
}

bool ShortcutRerunEstimate::is_confirmed() const {
  return std::ranges::all_of(steps_, [&](const DecidedStep& decided) {
    return decided.digest.finish(set_.key) == decided.expected_digest;
  });
}

}  // namespace otium::service
