#include "service/views/shortcuts.h"

#include <algorithm>
#include <array>

namespace otium::service {
namespace {

bool is_models_result(Reason reason) {
  using enum Reason;
  return std::ranges::contains(
      std::array{ok, invalid_output, context_overflow, backend_refused, backend_error}, reason);
}

// Rounded down to a hundredth of a percent.
double share_of(std::int64_t part, std::int64_t whole) {
  constexpr std::int64_t steps = 10'000;
  const std::int64_t rounded = part * steps / whole;
  return static_cast<double>(rounded) / steps;
}

}  // namespace

ShortcutView view_shortcut(const plan::Plan& plan, int step, const store::ShortcutFindings& findings,
                           std::span<const store::StepCount> counts) {
  const plan::Shortcut& settings = plan.steps.at(static_cast<std::size_t>(step)).shortcut.value();
  ShortcutView view{
      .audited = findings.audited, .disagreed = findings.disagreed, .confidence = settings.confidence};
  Money price_of_asked;  // whenever their answers were bought
  Money price_of_helpers;
  for (const store::StepCount& count : counts) {
    if (count.step == settings.embed_step || count.step == settings.draft_step)
      price_of_helpers += count.bought.cost;
    if (count.step != step) continue;
    price_of_asked += count.bought.cost + count.savings.saved;
    if (count.reason == Reason::learned) view.learned += count.runs;
    if (is_models_result(count.reason)) view.asked += count.runs;
  }
  if (view.learned == 0) return view;

  const std::int64_t outputs = view.asked + view.learned;
  view.agreement_at_least = share_of(outputs - std::min(findings.most_wrong, view.learned), outputs);
  const Money price_of_row{price_of_asked.nanos / std::max<std::int64_t>(view.asked, 1)};
  view.saved =
      std::max(price_of_row * std::min(findings.spared_calls, view.learned) - price_of_helpers, Money{});
  for (const std::size_t choice : findings.rare_choices) {
    if (choice < settings.choices.size()) view.rare_labels.push_back(settings.choices[choice].name);
  }
  return view;
}

}  // namespace otium::service
