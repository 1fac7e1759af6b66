#include "config/prices/price_table.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

#include <re2/re2.h>

#include "base/text.h"
#include "config/prices/price_data.h"

namespace otium::config {
namespace {

// Null for a provider that the table lacks.
const Json& load_provider_prices(std::string_view provider_id) {
  static const Json absent;
  static std::mutex mutex;
  static std::map<std::string_view, Json> cache;

  const auto data = std::ranges::find(provider_price_data, provider_id, &ProviderPriceData::id);
  if (data == provider_price_data.end()) return absent;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = cache.try_emplace(data->id);
  if (is_new) entry->second = parse_json(data->json).value();
  return entry->second;
}

bool matches_clause(const Json& clause, const std::string& model) {
  const auto& [operation, operand] = clause.members().front();
  const auto matches = [&](const Json& inner) { return matches_clause(inner, model); };
  if (operation == "equals") return model == operand.text();
  if (operation == "or") return std::ranges::any_of(operand.elements(), matches);
  if (operation == "and") return std::ranges::all_of(operand.elements(), matches);
  if (operation == "not") return !matches(operand);
  if (operation == "starts_with") return model.starts_with(operand.text());
  if (operation == "ends_with") return model.ends_with(operand.text());
  if (operation == "contains") return model.contains(operand.text());
  return RE2::PartialMatch(model, RE2(std::string(operand.text())));
}

const Json* find_own_model(const Json& provider, const std::string& model) {
  const Json::Array& models = provider["models"].elements();
  const auto found =
      std::ranges::find_if(models, [&](const Json& entry) { return matches_clause(entry["match"], model); });
  return found == models.end() ? nullptr : &*found;
}

// A provider may resell the models of others.
const Json* find_model(const Json& provider, const std::string& model) {
  if (const Json* entry = find_own_model(provider, model)) return entry;
  for (const Json& other_id : provider["fallback_providers"].elements()) {
    if (const Json* entry = find_own_model(load_provider_prices(other_id.text()), model)) return entry;
  }
  return nullptr;
}

// "gpt-5.2-20251211" becomes "gpt-5.2-2025-12-11".
std::string hyphenate_date(std::string model) {
  RE2::GlobalReplace(&model, R"(-(20\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])($|[-:]))", R"(-\1-\2-\3\4)");
  return model;
}

plan::TieredRates read_tiered_rates(const Json& tiers) {
  plan::TieredRates rates;
  for (const Json& tier : tiers.elements()) {
    const auto read_number = [&](std::size_t index) { return tier.at(index).integer().value(); };
    rates.push_back({read_number(0), {read_number(1)}, {read_number(2)}, {read_number(3)}, {read_number(4)}});
  }
  return rates;
}

plan::Price read_period_price(const Json& period, std::string_view model) {
  const plan::TieredRates standard = read_tiered_rates(period["standard"]);
  const plan::TokenRates& base = standard.front();
  return {.input = base.input,
          .output = base.output,
          .cached_input = base.cached_input,
          .cache_write = base.cache_write,
          .batch_factor = period["batch_factor"].real().value_or(plan::Price().batch_factor),
          .long_prompt_rates = {standard.begin() + 1, standard.end()},
          .batch_rates = read_tiered_rates(period["batch"]),
          .flex_rates = read_tiered_rates(period["flex"]),
          .origin = plan::PriceOrigin::table,
          .hosted_model = std::string(model),
          .table = std::string(price_table_name)};
}

}  // namespace

std::string_view find_price_provider(std::string_view url) {
  if (!url.starts_with("https://")) return {};
  const std::string lowercase_url = to_lower(url);
  const auto found = std::ranges::find_if(provider_price_data, [&](const ProviderPriceData& provider) {
    return RE2::PartialMatch(lowercase_url, RE2(std::string(provider.url_pattern)));
  });
  return found == provider_price_data.end() ? "" : found->id;
}

std::optional<plan::Price> find_table_price(std::string_view provider_id, std::string_view model,
                                            Instant now) {
  const Json& provider = load_provider_prices(provider_id);
  const Json* entry = find_model(provider, to_lower(model));
  if (!entry) entry = find_model(provider, hyphenate_date(to_lower(model)));
  if (!entry) return std::nullopt;

  const std::string today = rfc3339(now);
  for (const Json& period : (*entry)["periods"].elements() | std::views::reverse) {
    if (period["start_date"].text() > today) continue;
    if (period["standard"].is_null()) break;
    return read_period_price(period, model);
  }
  return std::nullopt;
}

}  // namespace otium::config
