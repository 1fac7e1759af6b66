#include "store/price_encoding.h"

namespace otium::store {
namespace {

// The other keys are products. Formats 1 and 2 lack it, and charged the default.
constexpr std::string_view tool_call_key;

Money decode_money(const Json& nanos) { return {nanos.integer().value_or(0)}; }

Json encode_rates(const plan::TieredRates& tiers) {
  Json::Array encoded;
  for (const plan::TokenRates& rates : tiers) {
    encoded.push_back(Json::array({rates.min_prompt_tokens, rates.input.nanos, rates.output.nanos,
                                   rates.cached_input.nanos, rates.cache_write.nanos}));
  }
  return encoded;
}

plan::TieredRates decode_rates(const Json& encoded) {
  plan::TieredRates tiers;
  for (const Json& rates : encoded.elements()) {
    tiers.push_back({rates.at(0).integer().value_or(0), decode_money(rates.at(1)), decode_money(rates.at(2)),
                     decode_money(rates.at(3)), decode_money(rates.at(4))});
  }
  return tiers;
}

// Format 1 has only the first two elements, and format 2 the first six.
Json encode_price(const plan::Price& price) {
  return Json::array({price.input.nanos, price.output.nanos, price.cached_input.nanos,
                      price.cache_write ? Json(price.cache_write->nanos) : Json(), price.batch_factor,
                      price.overflow ? encode_price(*price.overflow) : Json(),
                      encode_rates(price.long_prompt_rates), encode_rates(price.batch_rates),
                      encode_rates(price.flex_rates), static_cast<int>(price.origin), price.hosted_model,
                      price.table});
}

plan::Price decode_price(const Json& encoded) {
  plan::Price price{.input = decode_money(encoded.at(0)),
                    .output = decode_money(encoded.at(1)),
                    .cached_input = decode_money(encoded.at(2)),
                    .long_prompt_rates = decode_rates(encoded.at(6)),
                    .batch_rates = decode_rates(encoded.at(7)),
                    .flex_rates = decode_rates(encoded.at(8)),
                    .origin = static_cast<plan::PriceOrigin>(encoded.at(9).integer().value_or(0)),
                    .hosted_model = std::string(encoded.at(10).text()),
                    .table = std::string(encoded.at(11).text())};
  if (!encoded.at(3).is_null()) price.cache_write = decode_money(encoded.at(3));
  price.batch_factor = encoded.at(4).real().value_or(price.batch_factor);
  if (!encoded.at(5).is_null()) price.overflow = std::make_shared<plan::Price>(decode_price(encoded.at(5)));
  return price;
}

}  // namespace

std::string encode_prices(const plan::PriceList& prices) {
  Json encoded = Json::object();
  for (const auto& [product, price] : prices) encoded.set(product, encode_price(price));
  return encoded.set(tool_call_key, prices.tool_call.nanos).dump();
}

plan::PriceList decode_prices(std::string_view text) {
  const Json encoded = parse_json(text).value_or(Json());
  plan::PriceList prices;
  for (const auto& [key, value] : encoded.members()) {
    if (key == tool_call_key) {
      prices.tool_call = decode_money(value);
    } else {
      prices[key] = decode_price(value);
    }
  }
  return prices;
}

}  // namespace otium::store
