#include "plan/catalog.h"

#include <algorithm>

#include "base/result.h"

namespace otium::plan {
namespace {

Product example_product(std::string name, Price standard, double output_tokens_per_second) {
  standard.origin = PriceOrigin::example;
  const Price remnant{
      .input = {standard.input.nanos / 2}, .output = {standard.output.nanos / 2}, .origin = standard.origin};
  Product product{.name = std::move(name), .prices = {{"24h", standard}, {"7d", remnant}}};
  product.home = {.pool = "default", .model = product.name};
  product.output_tokens_per_second = output_tokens_per_second;
  return product;
}

}  // namespace

const Window* Catalog::find_window(std::string_view name) const {
  const auto found = std::ranges::find(windows, name, &Window::name);
  return found == windows.end() ? nullptr : &*found;
}

const Product* Catalog::find_product(std::string_view name) const {
  const auto found = std::ranges::find(products, name, &Product::name);
  return found == products.end() ? nullptr : &*found;
}

const Window& Catalog::default_window() const {
  ensure(!windows.empty(), "a catalog offers a window");
  const Window* day = find_window("24h");
  return day ? *day : windows.front();
}

PriceList Catalog::prices(std::string_view window) const {
  PriceList list;
  list.tool_call = tool_call_price;
  for (const Product& product : products) {
    if (const auto price = product.prices.find(window); price != product.prices.end()) {
      list.emplace(product.name, price->second);
    }
  }
  return list;
}

bool Catalog::uses_pool(std::string_view name) const {
  return std::ranges::any_of(products, [&](const Product& product) {
    return product.home.pool == name || (product.overflow && product.overflow->pool == name);
  });
}

void Catalog::update_has_example_prices() {
  has_example_prices = std::ranges::any_of(products, [](const Product& product) {
    return !product.prices.empty() && product.prices.begin()->second.origin == PriceOrigin::example;
  });
}

Catalog example_catalog() {
  Catalog catalog{.windows = {{"24h", 24h, "standard"}, {"7d", 7 * 24h, "remnant"}},
                  .has_example_prices = true};
  catalog.products.push_back(example_product("otium-small", {{48'000'000}, {240'000'000}}, 40));
  catalog.products.push_back(example_product("otium-medium", {{120'000'000}, {600'000'000}}, 30));
  catalog.products.push_back(example_product("otium-large", {{400'000'000}, {2'000'000'000}}, 20));
  return catalog;
}

}  // namespace otium::plan
