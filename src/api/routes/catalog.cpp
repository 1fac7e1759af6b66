#include <algorithm>

#include <fmt/core.h>

#include "api/lists.h"
#include "api/routes.h"
#include "wire/prices.h"

namespace otium::api {
namespace {

Json describe_window(const plan::Window& window) {
  return Json::object({{"name", window.name}, {"seconds", seconds(window.length)}, {"tier", window.tier}});
}

Json describe_product(const plan::Product& product) {
  Json prices = Json::object();
  for (const auto& [window, price] : product.prices) prices.set(window, wire::serialize_price(price));
  return Json::object({{"name", product.name}, {"prices", prices}});
}

// A product as OpenAI's model object.
Json describe_model(const plan::Product& product) {
  return Json::object({{"id", product.name}, {"object", "model"}, {"created", 0}, {"owned_by", "otium"}});
}

Result<Response> get_catalog(const Request& request) {
  const config::Config& config = request.context.config;
  const bool simulated = std::ranges::any_of(config.pools, &config::Pool::is_simulated);
  return respond(Json::object({{"windows", describe_each(config.catalog.windows, describe_window)},
                               {"products", describe_each(config.catalog.products, describe_product)},
                               {"example_prices", config.catalog.has_example_prices},
                               {"tool_call_price", config.catalog.tool_call_price.to_json()},
                               {"simulated", simulated}}));
}

Result<Response> list_models(const Request& request) {
  return respond(describe_whole_list(describe_each(request.context.config.catalog.products, describe_model)));
}

Result<Response> get_model(const Request& request) {
  const std::string_view name = request.path("model");
  if (const plan::Product* product = request.context.config.catalog.find_product(name))
    return respond(describe_model(*product));
  return fail(Fault::not_found, "model_not_found", fmt::format("No product is named `{}`.", name), "model");
}

}  // namespace

void add_catalog_routes(Router& router) {
  router.add("GET", "/v1/catalog", get_catalog);
  router.add("GET", "/v1/models", list_models);
  router.add("GET", "/v1/models/{model}", get_model);
}

}  // namespace otium::api
