#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"
#include "plan/price.h"

// The embedded prices of hosted models. A provider's part is parsed when it is first used.
namespace otium::config {

// The table's id for the provider that serves `url`; empty if there is none.
std::string_view find_price_provider(std::string_view url);

// The price that is in effect at `now`. Of prices that vary with the time of day, it is the highest.
std::optional<plan::Price> find_table_price(std::string_view provider_id, std::string_view model,
                                            Instant now);

}  // namespace otium::config
