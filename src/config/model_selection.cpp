#include "config/model_selection.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/text.h"
#include "config/prices/price_resolution.h"
#include "config/providers.h"

namespace otium::config {
namespace {

Failure make_missing_provider_error(std::string_view model) {
  const std::size_t slash = model.find('/');
  const std::string cause =
      slash == std::string_view::npos || find_provider(model.substr(0, slash))
          ? fmt::format("the model \"{}\" is not of the form PROVIDER/NAME", excerpt(model))
          : fmt::format("unknown provider \"{}\" in the model \"{}\"", excerpt(model.substr(0, slash)),
                        excerpt(model));
  return fail(Fault::invalid, "unknown_provider",
              fmt::format("{}; the providers are {}, and any other server needs --backend URL", cause,
                          format_provider_names()),
              "model");
}

// The model of each product.
Result<std::map<std::string, std::string>> parse_product_flags(const std::vector<std::string>& values) {
  std::map<std::string, std::string> models;
  for (const std::string& value : values) {
    const std::size_t separator = value.find('=');
    if (separator == 0 || separator == std::string::npos || separator + 1 == value.size()) {
      return fail(Fault::invalid, "invalid_product",
                  fmt::format("--product takes PRODUCT=MODEL, such as otium-large=openai/gpt-6.1-terra, not "
                              "\"{}\"",
                              excerpt(value)),
                  "product");
    }
    models[value.substr(0, separator)] = value.substr(separator + 1);
  }
  return models;
}

// A configured pool with the provider's URL is used as it is, with its own key and settings.
Result<Pool> find_or_add_provider_pool(Config& config, const Provider& provider) {
  Pool pool = TRY(make_provider_pool(provider));
  const auto configured = std::ranges::find_if(config.pools, [&](const Pool& other) {
    return other.provider == &provider || (other.urls == pool.urls && other.dialect == pool.dialect);
  });
  if (configured != config.pools.end()) return *configured;
  return add_pool(config.pools, std::move(pool));
}

// `original` is the configuration before any flag, in which `product` is unchanged.
void move_product(plan::Product& product, const Pool& pool, const std::string& model,
                  const Config& original) {
  const Pool& old_pool = *original.find_pool(product.home.pool);
  const std::vector<plan::Window>& windows = original.catalog.windows;
  const bool was_hosted = !get_price_provider(old_pool).empty();
  const bool is_same_model = model == product.home.model;
  // The prices of a self-hosted product that names no model are for whichever model its server has.
  const bool had_own_model = was_hosted || product.home.model != product.name;

  if (const std::optional<plan::Price> hosted = find_hosted_price(pool, model)) {
    if (!is_same_model || get_price_provider(old_pool) != get_price_provider(pool))
      product.prices = assign_to_windows(*hosted, windows);
  } else if (!is_same_model && had_own_model && !pool.is_simulated() && !product.prices.empty()) {
    product.prices = make_example_prices(product.name, windows);
  }
  // Prices that the configuration states for the new model apply to every product that is moved to it.
  for (const plan::Product& other : original.catalog.products) {
    if (!is_same_model && other.home.model == model &&
        get_price_provider(*original.find_pool(other.home.pool)) == get_price_provider(pool))
      product.prices = other.prices;
  }

  product.home.pool = pool.name;
  product.home.model = model;
  if (pool.is_simulated()) product.home.limits = {};
  product.startup = pool.capacity ? pool.capacity->startup : Duration();
  product.overflow.reset();
  for (auto& [window, price] : product.prices) price.overflow.reset();
}

void add_product(Config& config, const std::string& name) {
  config.catalog.products.push_back({.name = name,
                                     .home = {.pool = get_default_pool(config.pools).name, .model = name},
                                     .prices = make_example_prices(name, config.catalog.windows)});
}

}  // namespace

Result<> select_models(Config& config, const BackendFlags& flags, std::optional<Pool> backend) {
  const std::map<std::string, std::string> models = TRY(parse_product_flags(flags.products));
  if (!backend && flags.model.empty() && models.empty()) return {};
  for (const auto& [name, model] : models) {
    if (!config.catalog.find_product(name)) add_product(config, name);
  }

  const Config original = config;
  if (backend) config.pools = {*backend};
  for (plan::Product& product : config.catalog.products) {
    const auto mapped = models.find(product.name);
    const std::string& model = mapped == models.end() ? flags.model : mapped->second;
    if (backend) {
      move_product(product, *backend, model.empty() ? std::string(product.home.model) : model, original);
    } else if (const std::optional<ProviderModel> named = parse_provider_model(model)) {
      move_product(product, TRY(find_or_add_provider_pool(config, *named->provider)), named->model, original);
    } else if (!model.empty()) {
      const Pool& pool = *original.find_pool(product.home.pool);
      if (pool.urls.empty()) return make_missing_provider_error(model);
      move_product(product, pool, model, original);
    }
  }
  std::erase_if(config.pools, [&](const Pool& pool) { return !config.catalog.uses_pool(pool.name); });
  return {};
}

Result<> require_backend(const Config& config, const plan::Product& product) {
  if (!config.find_pool(product.home.pool)->urls.empty()) return {};
  if (product.home.model != product.name) return make_missing_provider_error(product.home.model);
  return fail(Fault::invalid, "invalid_backend",
              fmt::format("the product {0} has no model; add --model PROVIDER/NAME or --product "
                          "{0}=PROVIDER/NAME",
                          product.name),
              "model");
}

}  // namespace otium::config
