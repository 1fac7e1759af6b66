#include "service/reuse/replay.h"

#include <algorithm>
#include <limits>

#include "core/advance.h"
#include "store/tables/answers.h"

namespace otium::service {

// Each round looks up all the tasks that the round before has made ready.
void replay_stored_answers(store::Sql& sql, const store::OpenSet& set, const core::Answerers& answerers,
                           std::span<Replay* const> runs) {
  const core::Terms& terms = set.terms;
  std::vector<std::pair<Replay*, core::TaskId>> tasks;
  std::vector<store::AnswerQuery> queries;
  const auto advance = [&](Replay& replay, core::Event event) {
    core::Effects effects = core::advance(terms, replay.run, std::move(event), terms.submitted_at);
    std::ranges::move(effects.entries, std::back_inserter(replay.journal));
    for (const core::TaskId task : effects.ready) {
      const bool is_hidden =
          terms.step(task.step).shortcut && terms.shortcut_mode == core::ShortcutMode::from_scratch;
      if (is_hidden || !core::may_be_stored(terms, replay.run, task)) continue;
      tasks.emplace_back(&replay, task);
      queries.push_back(store::query_for(terms, replay.run, task));
      queries.back().items = replay.items;
    }
  };

  for (Replay* replay : runs) {
    replay->run.has_past = true;  // so that an external step waits for its lookup, and does not park
    replay->run.state.reserved = {std::numeric_limits<std::int64_t>::max()};
    for (core::Progress& step : replay->run.progress) {
      if (!step.decision) step.decision.emplace();  // no shortcut holds it up
    }
    advance(*replay, core::Woken{});
  }
  while (!tasks.empty()) {
    const std::vector<core::StoredAnswers> stored = store::find_answers(sql, set, std::exchange(queries, {}));
    const auto round = std::exchange(tasks, {});
    for (std::size_t index = 0; index < round.size(); ++index) {
      const auto [replay, task] = round[index];
      std::vector<core::Entry> answers =
          core::choose_answers(terms, replay->run, task, stored[index], answerers);
      if (!answers.empty()) advance(*replay, core::Reused{task, std::move(answers)});
    }
  }
}

std::size_t runs_to_replay_at_once(const plan::Plan& plan) {
  constexpr std::size_t most_tasks = 16'384;
  constexpr std::size_t most_runs = 256;
  std::size_t tasks = 0;
  for (const plan::Step& step : plan.steps)
    tasks += step.set_scope ? 0 : static_cast<std::size_t>(step.max_tasks);
  return std::clamp<std::size_t>(most_tasks / std::max<std::size_t>(tasks, 1), 1, most_runs);
}

}  // namespace otium::service
