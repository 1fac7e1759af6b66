#include "wire/prices.h"

#include "wire/values.h"

namespace otium::wire {

Json serialize_price(const plan::Price& price) {
  const auto serialize = [&](Money amount) {
    return plan::serialize_cost(amount, price.origin == plan::PriceOrigin::unpriced);
  };
  return Json::object({{"input", serialize(price.input)},
                       {"output", serialize(price.output)},
                       {"cached_input", serialize(price.cached_input)},
                       {"cache_write", serialize(price.cache_write.value_or(price.input))},
                       {"batch_factor", price.batch_factor},
                       {"overflow", price.overflow ? serialize_price(*price.overflow) : Json()},
                       {"origin", to_string(price.origin)},
                       {"hosted_model", text_or_null(price.hosted_model)},
                       {"table", text_or_null(price.table)}});
}

Json serialize_plan_prices(const plan::Plan& plan, const plan::PriceList& prices) {
  Json serialized = Json::object();
  for (const auto& [product, price] : prices) {
    if (plan.may_call(product)) serialized.set(product, serialize_price(price));
  }
  return serialized;
}

}  // namespace otium::wire
