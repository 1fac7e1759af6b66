#pragma once

#include <optional>
#include <string_view>

#include "config/config.h"

// Decides a model's price from what the user stated, its pool and the price table.
namespace otium::config {

// From `prices` or --price, per million tokens.
struct StatedPrice {
  Money input;
  Money output;
  std::optional<Money> cached_input;
  std::optional<Money> cache_write;
  std::optional<double> batch_factor;
};

// The table's price, or else an unpriced one. Nullopt on a self-hosted pool.
std::optional<plan::Price> find_hosted_price(const Pool& pool, std::string_view model);

// On a hosted pool, the table supplies the omitted cache prices where it has them.
plan::Price resolve_stated_price(const StatedPrice& stated, const Pool& pool, std::string_view model);

// The same price for every window.
plan::PricesByWindow assign_to_windows(const plan::Price& price, const std::vector<plan::Window>& windows);

// Those of the example product with that name, or else of otium-medium.
plan::PricesByWindow make_example_prices(std::string_view product, const std::vector<plan::Window>& windows);

}  // namespace otium::config
