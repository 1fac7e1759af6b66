#include "config/backend_flags.h"

#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/format.h>

#include "backend/batches/batch_api.h"
#include "backend/urls.h"
#include "base/text.h"
#include "config/model_selection.h"
#include "config/prices/price_resolution.h"
#include "config/prices/price_table.h"
#include "config/providers.h"
#include "config/sections.h"
#include "http/client.h"

namespace otium::config {
namespace {

constexpr Duration time_to_answer = 2s;

Result<const backend::Dialect*> find_kind(std::string_view name) {
  std::vector<std::string_view> names;
  for (const backend::Dialect* dialect : backend::all_dialects()) {
    if (dialect->is_simulated()) continue;
    if (dialect->name() == name) return dialect;
    names.push_back(dialect->name());
  }
  return fail(Fault::invalid, "invalid_backend",
              fmt::format("--kind takes one of {}", fmt::join(names, ", ")), "kind");
}

// Null when the server is down.
Json ask_server(http::Call call) {
  call.timeout = time_to_answer;
  return parse_json(http::Client().send(call).body).value_or(Json());
}

// A server that says nothing of itself stays generic.
const backend::Dialect& ask_for_kind(const Pool& pool) {
  return backend::dialect_for_models(
      ask_server(backend::generic_dialect().make_request(pool.server(0), "GET", "/v1/models")));
}

// A pool's servers are alike, so the first speaks for all. One that starts on demand is not there to ask.
void ask_for_limits(Pool& pool) {
  if (pool.urls.empty() || pool.capacity) return;
  const std::optional<http::Call> call = pool.dialect->make_limits_request(pool.server(0));
  if (!call) return;
  const auto [slots, context_tokens] = pool.dialect->read_limits(ask_server(*call));
  if (context_tokens > 0) pool.limits.context_tokens = context_tokens;
  if (slots < 1 || slots > most_in_flight) return;
  pool.limits.slots = slots;
  if (!pool.states_max_in_flight) pool.max_in_flight = static_cast<int>(*slots);
}

// Null unless all the products are on one pool.
const Pool* find_only_home_pool(const Config& config) {
  const std::string& name = config.catalog.products.front().home.pool;
  const auto is_on_it = [&](const plan::Product& product) { return product.home.pool == name; };
  return std::ranges::all_of(config.catalog.products, is_on_it) ? config.find_pool(name) : nullptr;
}

// A configured key goes only to the origin that it was configured for.
std::string select_backend_key(const Config& config, std::string_view url) {
  if (std::string key = environment_value("OTIUM_BACKEND_API_KEY"); !key.empty()) return key;
  const auto get_origin = [](std::string_view address) { return backend::split_url(address).origin; };
  for (const Pool& pool : config.pools) {
    if (std::ranges::contains(pool.urls, get_origin(url), get_origin)) return pool.api_key;
  }
  return {};
}

Result<const backend::Dialect*> select_backend_kind(const Pool& pool, const BackendFlags& flags,
                                                    const Pool* replaced) {
  if (!flags.kind.empty()) return find_kind(flags.kind);
  const backend::Dialect* const generic = &backend::generic_dialect();
  const backend::Dialect* dialect = &backend::dialect_for_url(pool.urls.front());
  if (dialect != generic) return dialect;
  if (flags.may_ask_server) dialect = &ask_for_kind(pool);
  const bool keeps_kind = dialect == generic && replaced && replaced->states_kind &&
                          !replaced->is_simulated() && find_price_provider(pool.urls.front()).empty();
  return keeps_kind ? replaced->dialect : dialect;
}

// It takes over the settings of the pool that it replaces, other than those that start and stop machines.
Result<Pool> pool_for(const BackendFlags& flags, const Config& config) {
  Pool pool{.name = "default"};
  if (flags.url == "simulated") {
    pool.dialect = &backend::simulated_dialect();
    pool.urls = {"simulated"};
    return pool;
  }
  const auto base = base_url(flags.url);
  if (!base) {
    return fail(Fault::invalid, "invalid_backend",
                "--backend takes a URL such as http://127.0.0.1:8000/v1, or the word simulated", "backend");
  }
  pool.urls = {*base};
  pool.api_key = select_backend_key(config, *base);
  const Pool* replaced = find_only_home_pool(config);
  if (replaced) {
    pool.ca_file = replaced->ca_file;
    pool.max_in_flight = replaced->max_in_flight;
    pool.states_max_in_flight = replaced->states_max_in_flight;
    pool.timeout = replaced->timeout;
  }
  pool.dialect = TRY(select_backend_kind(pool, flags, replaced));
  if (replaced && replaced->dialect == pool.dialect) {
    pool.flex = replaced->flex;
    pool.batch_api = replaced->batch_api;
  }
  return pool;
}

Result<StatedPrice> read_price_flag(std::string_view text) {
  std::vector<std::optional<Money>> amounts;
  for (const auto part : std::views::split(text, ','))
    amounts.push_back(Money::parse(trim(std::string_view(part.begin(), part.end()))));
  const auto is_price = [](const std::optional<Money>& amount) { return amount >= Money(); };
  if (amounts.size() < 2 || amounts.size() > 4 || !std::ranges::all_of(amounts, is_price)) {
    return fail(Fault::invalid, "invalid_price",
                "--price takes dollars a million tokens as IN,OUT or IN,OUT,CACHED[,CACHE_WRITE], such as "
                "0.40,1.60",
                "price");
  }
  amounts.resize(4);
  return StatedPrice{
      .input = *amounts[0], .output = *amounts[1], .cached_input = amounts[2], .cache_write = amounts[3]};
}

Result<> use_batch_api(Config& config) {
  bool is_used = false;
  for (Pool& pool : config.pools) {
    if (!backend::has_batch_api(*pool.dialect) || pool.urls.size() != 1 || pool.capacity) continue;
    pool.batch_api = pool.batch_api.value_or(BatchApi());
    is_used = true;
  }
  if (is_used) return {};
  return fail(Fault::invalid, "invalid_backend",
              fmt::format("--batch-api works with the kinds {}; name the provider's with --kind",
                          backend::kinds_with_batch_api),
              "backend");
}

Result<> use_flex(Config& config) {
  for (Pool& pool : config.pools) pool.flex = pool.supports_flex();
  if (std::ranges::any_of(config.pools, &Pool::flex)) return {};
  return fail(Fault::invalid, "invalid_backend",
              fmt::format("--flex works with the kinds openai and gemini, and the backend's kind is {}",
                          config.pools.front().dialect->name()),
              "flex");
}

Result<> use_price(Config& config, std::string_view text) {
  const StatedPrice stated = TRY(read_price_flag(text));
  for (plan::Product& product : config.catalog.products) {
    const Pool& pool = *config.find_pool(product.home.pool);
    product.prices =
        assign_to_windows(resolve_stated_price(stated, pool, product.home.model), config.catalog.windows);
  }
  return {};
}

Result<> use_reasoning_effort(Config& config, const std::string& level) {
  constexpr std::array levels{"none", "minimal", "low", "medium", "high", "xhigh", "max"};
  if (!std::ranges::contains(levels, level)) {
    return fail(Fault::invalid, "invalid_reasoning_effort",
                fmt::format("--reasoning-effort takes one of {}, not \"{}\"", fmt::join(levels, ", "),
                            excerpt(level)),
                "reasoning_effort");
  }
  const auto set_level = [&](plan::RequestEdits& edits) {
    constexpr std::string_view field = "reasoning_effort";
    std::erase(edits.drop, field);
    std::erase_if(edits.set, [&](const Json::Member& member) { return member.first == field; });
    edits.set.emplace_back(field, level);
    std::ranges::sort(edits.set, {}, &Json::Member::first);
  };
  for (plan::Product& product : config.catalog.products) {
    set_level(product.home.request);
    if (product.overflow) set_level(product.overflow->request);
  }
  return {};
}

// A model such as opnai/gpt-6-luna is left without a backend, and its calls would be held for ever.
Result<> check_providers(const Config& config) {
  for (const plan::Product& product : config.catalog.products) {
    if (product.home.model.contains('/')) TRY(require_backend(config, product));
  }
  for (const Pool& pool : config.pools) TRY(require_provider_key(pool));
  return {};
}

}  // namespace

Result<> use_backend(Config& config, const BackendFlags& flags) {
  std::optional<Pool> backend;
  if (!flags.url.empty()) backend = TRY(pool_for(flags, config));
  TRY(select_models(config, flags, std::move(backend)));
  if (!flags.price.empty()) TRY(use_price(config, flags.price));
  config.catalog.update_has_example_prices();
  if (!flags.reasoning_effort.empty()) TRY(use_reasoning_effort(config, flags.reasoning_effort));
  if (flags.flex) TRY(use_flex(config));
  if (flags.batch_api) TRY(use_batch_api(config));
  if (!flags.may_ask_server) return {};
  TRY(check_providers(config));
  std::ranges::for_each(config.pools, ask_for_limits);
  return {};
}

}  // namespace otium::config
