#pragma once

#include "base/json.h"
#include "plan/plan.h"

namespace otium::wire {

// The amounts of an unpriced model are null.
Json serialize_price(const plan::Price& price);

// By product, the prices of those that the plan may call.
Json serialize_plan_prices(const plan::Plan& plan, const plan::PriceList& prices);

}  // namespace otium::wire
