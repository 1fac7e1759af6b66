#include "plan/price.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <tuple>
#include <utility>

#include "plan/plan.h"

namespace otium::plan {
namespace {

// The last of the `tiers` that the prompt reaches, or else `rates`.
Money calculate_tiered_cost(const TokenCounts& tokens, TokenRates rates, const TieredRates& tiers) {
  for (const TokenRates& tier : tiers) {
    if (tokens.count_prompt_tokens() >= tier.min_prompt_tokens) rates = tier;
  }
  constexpr __int128 million = 1'000'000;
  constexpr __int128 max_nanos = std::numeric_limits<std::int64_t>::max();
  const __int128 exact = __int128{rates.input.nanos} * tokens.input +
                         __int128{rates.output.nanos} * tokens.output +
                         __int128{rates.cached_input.nanos} * tokens.cached_input +
                         __int128{rates.cache_write.nanos} * tokens.cache_write;
  return {static_cast<std::int64_t>(std::clamp<__int128>((exact + million / 2) / million, 0, max_nanos))};
}

}  // namespace

std::string_view to_string(PriceOrigin origin) {
  switch (origin) {
    case PriceOrigin::configured: return "configured";
    case PriceOrigin::example: return "example";
    case PriceOrigin::table: return "table";
    case PriceOrigin::unpriced: return "unpriced";
  }
  std::unreachable();
}

Money Price::calculate_cost(const TokenCounts& tokens, ServiceTier tier) const {
  const TokenRates base{0, input, output, cached_input, cache_write.value_or(input)};
  if (tier == ServiceTier::standard) return calculate_tiered_cost(tokens, base, long_prompt_rates);
  const TieredRates& discounted = tier == ServiceTier::flex && !flex_rates.empty() ? flex_rates : batch_rates;
  if (!discounted.empty()) return calculate_tiered_cost(tokens, base, discounted);
  return {std::llround(static_cast<long double>(calculate_cost(tokens).nanos) * batch_factor)};
}

Money Price::of(std::int64_t input_tokens, std::int64_t output_tokens, std::int64_t cached_tokens,
                std::int64_t cache_write_tokens) const {
  return calculate_cost({input_tokens, output_tokens, cached_tokens, cache_write_tokens});
}

const Price* Price::find_unpriced() const {
  if (origin == PriceOrigin::unpriced) return this;
  return overflow ? overflow->find_unpriced() : nullptr;
}

bool operator==(const Price& left, const Price& right) {
  const auto tie_values = [](const Price& price) {
    return std::tie(price.input, price.output, price.cached_input, price.cache_write, price.batch_factor,
                    price.long_prompt_rates, price.batch_rates, price.flex_rates, price.origin,
                    price.hosted_model, price.table);
  };
  return tie_values(left) == tie_values(right) &&
         (left.overflow && right.overflow ? *left.overflow == *right.overflow
                                          : left.overflow == right.overflow);
}

const Price* PriceList::find_unpriced(std::string_view product) const {
  const auto entry = find(product);
  return entry == end() ? nullptr : entry->second.find_unpriced();
}

const Price* PriceList::find_unpriced(const Step& step) const {
  if (step.kind == StepKind::passthrough && step.product.empty()) {
    for (const Price& price : *this | std::views::values) {
      if (const Price* unpriced = price.find_unpriced()) return unpriced;
    }
  }
  const Price* unpriced = find_unpriced(step.product);
  return unpriced ? unpriced : find_unpriced(step.policy.fallback_product);
}

const Price* PriceList::find_unpriced(const std::vector<Step>& steps) const {
  for (const Step& step : steps) {
    if (const Price* unpriced = find_unpriced(step)) return unpriced;
  }
  return nullptr;
}

}  // namespace otium::plan
