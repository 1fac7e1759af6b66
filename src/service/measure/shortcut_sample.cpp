#include "service/measure/shortcut_sample.h"

#include <algorithm>

#include <ranges>

#include "engine/shortcuts/row_features.h"
#include "learning/forecast.h"
#include "store/shortcuts/shortcuts.h"

namespace otium::service {
namespace {

constexpr std::size_t largest_sample = 1500;

}  // namespace

ShortcutSample::ShortcutSample(const core::Terms& terms, int step)
    : terms_(terms), step_(step), labels_(terms.step(step), {}) {}

void ShortcutSample::add(const Replay& replay) {
  const std::uint64_t draw = learning::Chance(0).bits(static_cast<std::uint64_t>(replay.run.id));
  if (sample_.size() == largest_sample && draw > sample_.rbegin()->first) return;
  const core::Entry* answer = engine::find_last_attempt(replay.journal, step_);
  if (!answer || answer->status != StepStatus::succeeded) return;
  const std::optional<learning::Label> label = labels_.add(answer->answer_text());
  if (!label) return;
  sample_[draw] = {engine::features_of_run(terms_, replay.run, replay.journal, step_, labels_), *label,
                   answer->label->round};
  if (sample_.size() > largest_sample) sample_.erase(std::prev(sample_.end()));
}

std::optional<double> ShortcutSample::likely_share_asked(store::Sql& sql, std::int64_t rows) const {
  std::map<Id, bool> took_shortcut;  // by run set
  std::vector<learning::Example> examples;
  for (const auto& [features, label, bought_in] : std::views::values(sample_)) {
    const auto [known, is_new] = took_shortcut.try_emplace(bought_in);
    if (is_new) {
      known->second =
          std::ranges::any_of(store::read_shortcuts(sql, bought_in), [](const store::Shortcut& shortcut) {
            return shortcut.is_open || shortcut.findings.spared_calls > 0;
          });
    }
    if (!known->second) examples.push_back({&features, label});
  }
  const plan::Shortcut& shortcut = terms_.step(step_).shortcut.value();
  return learning::likely_share_asked(examples, rows, shortcut.agreement, shortcut.confidence);
}

}  // namespace otium::service
