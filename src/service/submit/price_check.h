#pragma once

#include <string_view>

#include "base/result.h"
#include "plan/price.h"
#include "store/tables/run_sets.h"

// No limit on spending can hold for a model whose price is unknown.
namespace otium::service {

// `limit` names what requires the price, such as "--max-cost".
Failure make_unpriced_model_error(const plan::Price& unpriced, std::string_view limit);

// Fails if `set` has a cost limit, or its account a balance or a monthly limit.
Result<> check_unpriced_model(store::Sql& sql, const store::RunSet& set, const plan::Price& unpriced,
                              Instant now);

}  // namespace otium::service
