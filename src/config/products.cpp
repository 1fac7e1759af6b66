#include <algorithm>

#include <fmt/core.h>

#include "config/prices/price_resolution.h"
#include "config/providers.h"
#include "config/sections.h"

namespace otium::config {
namespace {

std::vector<plan::Window> read_windows(const Field& field) {
  std::vector<plan::Window> windows;
  for (const Field& entry : field.entries()) {
    entry.allow({"tier"});
    const Duration length = parse_duration(entry.key()).value_or(0s);
    const auto twin = std::ranges::find(windows, length, &plan::Window::length);
    if (length < 1ms) {
      entry.report_key("bad_value", "a window is named by its length, such as 30m, 24h or 7d");
    } else if (twin != windows.end()) {
      entry.report_key("bad_value", fmt::format("this is as long as the window `{}`; keep one", twin->name));
    }
    windows.push_back({entry.key(), length, entry["tier"].text().value_or("standard")});
  }
  if (field && field.node()->is_mapping() && windows.empty()) field.expect("at least one window");
  std::ranges::stable_sort(windows, {}, &plan::Window::length);
  return windows;
}

StatedPrice read_price(const Field& field) {
  field.allow({"input", "output", "cached_input", "cache_write", "batch_factor"});
  const StatedPrice price{.input = field.require("input", "0.05").dollars().value_or(Money()),
                          .output = field.require("output", "0.25").dollars().value_or(Money()),
                          .cached_input = field["cached_input"].dollars(),
                          .cache_write = field["cache_write"].dollars(),
                          .batch_factor = field["batch_factor"].positive()};
  if (price.batch_factor > 1) field["batch_factor"].expect("at most 1, such as 0.5 for half price");
  return price;
}

plan::RateLimits read_limits(const Field& field) {
  constexpr std::int64_t most = 1'000'000'000'000;
  field.allow({"requests_per_minute", "tokens_per_minute"});
  return {.requests_per_minute = field["requests_per_minute"].integer(1, most).value_or(0),
          .tokens_per_minute = field["tokens_per_minute"].integer(1, most).value_or(0)};
}

plan::RequestEdits read_request_edits(const Field& field) {
  field.allow({"set", "drop"});
  const auto check = [](const Field& place, std::string_view name) {
    if (name == "model" || name == "messages" || name == "input" || name == "prompt")
      place.report("bad_value", fmt::format("a request's `{}` cannot be set or dropped", name));
  };
  plan::RequestEdits edits;
  for (const Field& entry : field["set"].entries()) {
    check(entry, entry.key());
    edits.set.emplace_back(entry.key(), entry.node()->to_json());
  }
  for (const Field& element : field["drop"].one_or_many()) {
    const std::string& name = edits.drop.emplace_back(element.text().value_or(""));
    check(element, name);
    if (field["set"][name]) element.report("bad_value", fmt::format("`{}` is both set and dropped", name));
  }
  std::ranges::sort(edits.set, {}, &Json::Member::first);
  std::ranges::sort(edits.drop);
  return edits;
}

class ProductReader {
 public:
  ProductReader(std::vector<Pool>& pools, const std::vector<plan::Window>& windows)
      : pools_(pools), configured_pools_(pools), windows_(windows) {
    for (const Pool& pool : pools) pool_names_.push_back(pool.name);
    for (const plan::Window& window : windows) window_names_.push_back(window.name);
  }

  plan::Product read(const Field& field) {
    field.allow({"pool", "model", "prices", "request", "limits", "overflow", "input_tokens_per_second",
                 "output_tokens_per_second"});
    plan::Product product{.name = field.key()};
    const bool has_default_pool = configured_pools_.size() == 1 || default_pool().name == "default";
    product.home = read_placement(field, product.name, has_default_pool);
    product.startup = get_startup(get_pool(product.home));
    product.prices = read_prices(field["prices"], product.name, product.home);
    if (field["overflow"]) read_overflow(field["overflow"], product);
    product.input_tokens_per_second =
        field["input_tokens_per_second"].positive().value_or(product.input_tokens_per_second);
    product.output_tokens_per_second =
        field["output_tokens_per_second"].positive().value_or(product.output_tokens_per_second);
    return product;
  }

  plan::Product adapt_example(plan::Product product) const {
    const std::optional<plan::Price> hosted = find_hosted_price(default_pool(), product.name);
    product.prices =
        hosted ? assign_to_windows(*hosted, windows_) : make_example_prices(product.name, windows_);
    product.home.pool = default_pool().name;
    product.startup = get_startup(default_pool());
    return product;
  }

 private:
  static Duration get_startup(const Pool& pool) {
    return pool.capacity ? pool.capacity->startup : Duration();
  }

  const Pool& default_pool() const { return get_default_pool(configured_pools_); }

  const Pool& get_pool(const plan::Placement& placement) const {
    return *std::ranges::find(pools_, placement.pool, &Pool::name);
  }

  const Pool& read_pool_name(const Field& field) const {
    const auto index = field.choice(pool_names_, "unknown_pool");
    return index ? configured_pools_[*index] : default_pool();
  }

  // Null if the model's prefix selects no pool. A pool with a `url` gets such a name unchanged, since its
  // server may have a model called openai/gpt-oss-20b.
  const Pool* select_provider_pool(const Field& field, const Provider& provider, bool has_default_pool) {
    if (field["pool"]) {
      const auto named = std::ranges::find(pools_, field["pool"].node()->text, &Pool::name);
      return named != pools_.end() && named->provider == &provider ? &*named : nullptr;
    }
    const auto existing = std::ranges::find(pools_, &provider, &Pool::provider);
    if (existing != pools_.end()) return &*existing;
    if (has_default_pool && !default_pool().urls.empty() && !default_pool().provider) return nullptr;
    Result<Pool> pool = make_provider_pool(provider);
    if (pool) return &add_pool(pools_, *std::move(pool));
    field["model"].report("bad_value", pool.error().message);
    return nullptr;
  }

  plan::Placement read_placement(const Field& field, const std::string& default_model,
                                 bool has_default_pool) {
    plan::Placement placement{.model = field["model"].text().value_or(default_model),
                              .request = read_request_edits(field["request"]),
                              .limits = read_limits(field["limits"])};
    const auto named = field["model"] ? parse_provider_model(placement.model) : std::nullopt;
    if (const Pool* pool =
            named ? select_provider_pool(field, *named->provider, has_default_pool) : nullptr) {
      placement.pool = pool->name;
      placement.model = named->model;
      return placement;
    }
    if (!has_default_pool) field.require("pool", configured_pools_.front().name);
    placement.pool = read_pool_name(field["pool"]).name;
    return placement;
  }

  void read_overflow(const Field& field, plan::Product& product) {
    field.allow({"pool", "model", "prices", "request", "limits"});
    const plan::Placement& overflow =
        product.overflow.emplace(read_placement(field, product.home.model, /*has_default_pool=*/false));
    if (field["pool"] ? field["pool"].node()->text == product.home.pool
                      : get_pool(overflow).provider && overflow.pool == product.home.pool) {
      field["pool"].expect("another pool than the product's own");
    }
    // The prices that are stated for a hosted model also apply at its other hosts.
    const bool inherits_prices =
        !field["prices"] && overflow.model == product.home.model &&
        std::ranges::any_of(product.prices, [](const auto& entry) {
          return entry.second.origin == plan::PriceOrigin::configured && !entry.second.hosted_model.empty();
        });
    if (inherits_prices) return;
    for (const auto& [window, price] : read_prices(field["prices"], product.name, overflow))
      product.prices[window].overflow = std::make_shared<plan::Price>(price);
  }

  // They are written under each window's name, or once for all.
  plan::PricesByWindow read_prices(const Field& field, std::string_view product,
                                   const plan::Placement& placement) const {
    const Pool& pool = get_pool(placement);
    if (!field) {
      const std::optional<plan::Price> hosted = find_hosted_price(pool, placement.model);
      return hosted ? assign_to_windows(*hosted, windows_) : plan::PricesByWindow();
    }
    if (field.node()->find("input") || field.node()->find("output"))
      return assign_to_windows(resolve_stated_price(read_price(field), pool, placement.model), windows_);
    plan::PricesByWindow prices;
    bool all_known = field.node()->is_mapping();
    for (const Field& entry : field.entries()) {
      all_known = entry.key_choice(window_names_, "unknown_window") && all_known;
      prices[entry.key()] = resolve_stated_price(read_price(entry), pool, placement.model);
    }
    for (const std::string& window : window_names_) {
      if (!all_known || prices.contains(window)) continue;
      field.report_key("missing_key",
                       fmt::format("`{}` has no price for the window `{}`; price every window, or write "
                                   "`input` and `output` once for all of them",
                                   product, window));
    }
    return prices;
  }

  std::vector<Pool>& pools_;
  const std::vector<Pool> configured_pools_;  // without those that models select
  const std::vector<plan::Window>& windows_;
  std::vector<std::string> pool_names_;
  std::vector<std::string> window_names_;
};

}  // namespace

plan::Catalog read_catalog(const Field& root, std::vector<Pool>& pools) {
  const plan::Catalog examples = plan::example_catalog();
  plan::Catalog catalog{.windows = read_windows(root["windows"])};
  if (catalog.windows.empty()) catalog.windows = examples.windows;

  ProductReader reader(pools, catalog.windows);
  for (const Field& entry : root["products"].entries()) catalog.products.push_back(reader.read(entry));
  if (catalog.products.empty()) {
    for (const plan::Product& example : examples.products) {
      catalog.products.push_back(reader.adapt_example(example));
    }
  }
  catalog.update_has_example_prices();
  return catalog;
}

}  // namespace otium::config
