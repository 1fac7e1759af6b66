#include "plan/plan.h"

#include <algorithm>
#include <array>

namespace otium::plan {

bool Step::is_first() const {
  const int helpers =
      shortcut ? int{shortcut->embed_step.has_value()} + int{shortcut->draft_step.has_value()} : 0;
  return std::ssize(upstream) == helpers;
}

std::optional<int> Plan::find_step(std::string_view key) const {
  const auto found = std::ranges::find(steps, key, &Step::key);
  if (found == steps.end()) return std::nullopt;
  return static_cast<int>(found - steps.begin());
}

bool Plan::has_set_steps() const { return std::ranges::any_of(steps, &Step::set_scope); }

bool Plan::may_call(std::string_view product) const {
  return std::ranges::any_of(steps, [&](const Step& step) {
    return step.kind == StepKind::passthrough || step.product == product ||
           step.policy.fallback_product == product;
  });
}

bool Plan::has_shortcuts() const {
  return std::ranges::any_of(steps, [](const Step& step) { return step.shortcut.has_value(); });
}

std::string_view name_of(StepKind kind) {
  constexpr std::array names{"model", "tool", "external", "model", "value"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Repeat repeat) {
  constexpr std::array names{"once", "for_each", "samples", "reduce"};
  return names.at(static_cast<std::size_t>(repeat));
}

std::shared_ptr<const Plan> passthrough_plan(Endpoint endpoint) {
  const Step request{
      .key = "request", .kind = StepKind::passthrough, .reuse = Reuse::any, .endpoint = endpoint};
  return std::make_shared<const Plan>(Plan{.steps = {request}});
}

}  // namespace otium::plan
