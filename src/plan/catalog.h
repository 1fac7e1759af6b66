#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/money.h"
#include "base/time.h"
#include "plan/price.h"
#include "plan/request_edits.h"

namespace otium::plan {

using PricesByWindow = std::map<std::string, Price, std::less<>>;

struct Window {
  std::string name;  // "24h"
  Duration length{};
  std::string tier;
};

// What a provider allows one model in a minute. Zero: not declared.
struct RateLimits {
  std::int64_t requests_per_minute = 0;
  std::int64_t tokens_per_minute = 0;
};

// A model on a pool.
struct Placement {
  std::string pool;
  std::string model;
  RequestEdits request;
  RateLimits limits;
};

struct Product {
  std::string name;
  Placement home;
  std::optional<Placement> overflow;
  PricesByWindow prices;                  // empty when free
  double input_tokens_per_second = 2000;  // for one request
  double output_tokens_per_second = 40;
  Duration startup{};  // of its pool
};

// What can be bought.
struct Catalog {
  std::vector<Window> windows;  // shortest first
  std::vector<Product> products;
  bool has_example_prices = false;  // some product has
  Money tool_call_price = default_tool_call_price;

  const Window* find_window(std::string_view name) const;
  const Product* find_product(std::string_view name) const;
  const Window& default_window() const;  // 24h where it is offered, else the shortest
  PriceList prices(std::string_view window) const;
  bool uses_pool(std::string_view name) const;
  void update_has_example_prices();
};

// otium-small, otium-medium and otium-large on the pool "default", in 24h and 7d, at example prices.
Catalog example_catalog();

}  // namespace otium::plan
