#include "config/prices/price_resolution.h"

#include <cmath>

#include "config/prices/price_table.h"
#include "config/providers.h"

namespace otium::config {

std::optional<plan::Price> find_hosted_price(const Pool& pool, std::string_view model) {
  const std::string_view provider_id = get_price_provider(pool);
  if (provider_id.empty()) return std::nullopt;
  return find_table_price(provider_id, model, system_now())
      .value_or(plan::Price{.origin = plan::PriceOrigin::unpriced, .hosted_model = std::string(model)});
}

plan::Price resolve_stated_price(const StatedPrice& stated, const Pool& pool, std::string_view model) {
  plan::Price price{.input = stated.input,
                    .output = stated.output,
                    .cached_input = stated.cached_input.value_or(Money()),
                    .cache_write = stated.cache_write};
  price.batch_factor = stated.batch_factor.value_or(price.batch_factor);
  const std::optional<plan::Price> listed = find_hosted_price(pool, model);
  if (!listed) return price;

  price.hosted_model = model;
  if (!stated.cached_input)
    price.cached_input = listed->cached_input < listed->input ? listed->cached_input : stated.input;
  if (!stated.cache_write && listed->cache_write > listed->input && listed->input > Money()) {
    const long double surcharge = static_cast<long double>(listed->cache_write->nanos) / listed->input.nanos;
    price.cache_write = Money{std::llround(stated.input.nanos * surcharge)};
  }
  return price;
}

plan::PricesByWindow assign_to_windows(const plan::Price& price, const std::vector<plan::Window>& windows) {
  plan::PricesByWindow prices;
  for (const plan::Window& window : windows) prices[window.name] = price;
  return prices;
}

// The examples have a price for each tier, so they can be sold in the operator's windows too.
plan::PricesByWindow make_example_prices(std::string_view product, const std::vector<plan::Window>& windows) {
  const plan::Catalog examples = plan::example_catalog();
  const plan::Product* example = examples.find_product(product);
  if (!example) example = examples.find_product("otium-medium");
  plan::PricesByWindow prices;
  for (const plan::Window& window : windows)
    prices[window.name] = example->prices.at(window.tier == "remnant" ? "7d" : "24h");
  return prices;
}

}  // namespace otium::config
