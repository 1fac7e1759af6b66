#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/money.h"

namespace otium::plan {

struct Step;

inline constexpr Money default_tool_call_price{2'000'000};

// The tokens of one call. No token is in two of the counts.
struct TokenCounts {
  std::int64_t input = 0;
  std::int64_t output = 0;
  std::int64_t cached_input = 0;
  std::int64_t cache_write = 0;

  std::int64_t count_prompt_tokens() const { return input + cached_input + cache_write; }
};

// Per million tokens. They apply to all the tokens of a call whose prompt has at least `min_prompt_tokens`.
struct TokenRates {
  std::int64_t min_prompt_tokens = 0;
  Money input;
  Money output;
  Money cached_input;
  Money cache_write;

  friend bool operator==(const TokenRates&, const TokenRates&) = default;
};

// Sorted by `min_prompt_tokens`.
using TieredRates = std::vector<TokenRates>;

enum class ServiceTier : std::uint8_t { standard, batch, flex };

// These numbers are stored: add to the end, never reorder.
enum class PriceOrigin : std::uint8_t {
  configured,  // `prices` or --price
  example,
  table,
  unpriced,  // a hosted model with no known price; its amounts are zero and must not be shown
};

std::string_view to_string(PriceOrigin origin);

// Per million tokens.
struct Price {
  Money input;
  Money output;
  Money cached_input;
  std::optional<Money> cache_write;  // of the input that a call puts in the cache; absent: as `input`
  double batch_factor = 0.5;         // the part of the price that a call in a provider's batch costs
  // For calls that go to the product's overflow; null when they cost the same. It has no overflow itself.
  std::shared_ptr<const Price> overflow;

  TieredRates long_prompt_rates;  // replace the amounts above
  TieredRates batch_rates;        // empty: the standard cost times `batch_factor`
  TieredRates flex_rates;         // empty: as in a batch

  PriceOrigin origin = PriceOrigin::configured;
  std::string hosted_model;  // empty on a self-hosted pool
  std::string table;         // the name, version and date of the price table, if that is the origin

  Money calculate_cost(const TokenCounts& tokens, ServiceTier tier = ServiceTier::standard) const;

  // At the standard tier. `input_tokens` are those that were neither read from the cache nor written to it.
  Money of(std::int64_t input_tokens, std::int64_t output_tokens, std::int64_t cached_tokens = 0,
           std::int64_t cache_write_tokens = 0) const;

  // This price or its overflow's, whichever is unpriced; else null.
  const Price* find_unpriced() const;

  friend bool operator==(const Price& left, const Price& right);
};

// By product, for one window. A product that is absent is free.
struct PriceList : std::map<std::string, Price, std::less<>> {
  using map::map;

  Money tool_call = default_tool_call_price;

  // The price that makes the cost of a product or a step unknown; else null. A passthrough step without a
  // product may call any product of the list.
  const Price* find_unpriced(std::string_view product) const;
  const Price* find_unpriced(const Step& step) const;
  const Price* find_unpriced(const std::vector<Step>& steps) const;

  friend bool operator==(const PriceList&, const PriceList&) = default;
};

// Null if the cost is unknown.
inline Json serialize_cost(Money cost, bool is_unpriced) { return is_unpriced ? Json() : cost.to_json(); }

}  // namespace otium::plan
