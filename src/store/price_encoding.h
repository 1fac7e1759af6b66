#pragma once

#include <string>
#include <string_view>

#include "plan/price.h"

// The JSON of the column run_sets.prices.
namespace otium::store {

std::string encode_prices(const plan::PriceList& prices);
plan::PriceList decode_prices(std::string_view text);

}  // namespace otium::store
