#include "engine/shortcuts/findings.h"

#include <algorithm>

namespace otium::engine {
namespace {

using learning::Stage;

std::int64_t count_spared_calls(const learning::Study& study) {
  std::vector<std::uint64_t> requests;
  for (const learning::Row& row : study.rows) {
    if (row.stage == Stage::learned) requests.push_back(row.request);
  }
  if (!study.shares_answers) return std::ssize(requests);
  std::ranges::sort(requests);
  return std::ranges::unique(requests).begin() - requests.begin();
}

// Those that could all be wrong within the promised agreement, the rarest first.
std::vector<std::size_t> find_rare_choices(const learning::Study& study, const Labels& labels,
                                           const plan::Shortcut& settings) {
  std::vector<std::int64_t> rows_by_label(labels.answers().size());
  double outputs = 0;
  for (const learning::Row& row : study.rows) {
    if (row.stage != Stage::learned && row.stage != Stage::asked) continue;
    ++outputs;
    if (row.label) ++rows_by_label[*row.label];
  }
  std::vector<std::int64_t> rows(settings.choices.size());
  std::vector<std::size_t> rare;
  for (std::size_t choice = 0; choice < rows.size(); ++choice) {
    const std::vector<bool> has_it = labels.with_choice(settings.choices[choice]);
    for (std::size_t label = 0; label < has_it.size(); ++label)
      rows[choice] += has_it[label] ? rows_by_label[label] : 0;
    const bool has_own_promise =
        std::ranges::contains(settings.recalls, choice, &plan::Shortcut::Recall::choice);
    if (!has_own_promise && static_cast<double>(rows[choice]) <= (1 - settings.agreement) * outputs)
      rare.push_back(choice);
  }
  std::ranges::stable_sort(rare, {}, [&](std::size_t choice) { return rows[choice]; });
  return rare;
}

}  // namespace

store::ShortcutFindings sum_up(const learning::Study& study, const Labels& labels,
                               const plan::Shortcut& settings) {
  const auto& [audited, disagreed, most_mistakes] = study.history.findings;
  const std::int64_t spared_calls = count_spared_calls(study);
  return {.audited = audited,
          .disagreed = disagreed,
          .most_wrong = most_mistakes.empty() ? 0 : most_mistakes.front(),
          .spared_calls = spared_calls,
          .rare_choices =
              spared_calls > 0 ? find_rare_choices(study, labels, settings) : std::vector<std::size_t>()};
}

}  // namespace otium::engine
