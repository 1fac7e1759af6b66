#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "plan/logic.h"
#include "plan/plan.h"

// Token counts for a model step that does not declare them, from its templates alone, before any item is
// seen.
namespace otium::estimate {

// `earlier` are the steps before it in the plan, whose answers its prompt may quote. `value_tokens` is the
// size of `each.value`, if that is known.
std::int64_t guess_tokens_in(const plan::Logic& logic, std::span<const plan::Step> earlier,
                             std::optional<std::int64_t> value_tokens = std::nullopt);
std::int64_t guess_tokens_out(const plan::Logic& logic);

// The elements that a `reduce` is taken to have, since it declares no limit.
std::size_t guess_length_to_reduce(const plan::Step& step, const plan::List& list,
                                   std::span<const plan::Step> earlier);

}  // namespace otium::estimate
