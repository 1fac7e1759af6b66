#include "service/submit/price_check.h"

#include <fmt/core.h>

#include "base/text.h"
#include "service/submit/line_errors.h"
#include "store/tables/funds.h"

namespace otium::service {

Failure make_unpriced_model_error(const plan::Price& unpriced, std::string_view limit) {
  return refuse({"unpriced_model",
                 fmt::format("The model `{}` is unpriced, so {} cannot be enforced. State its dollars per "
                             "million tokens with --price IN,OUT or with the product's `prices`.",
                             excerpt(unpriced.hosted_model), limit)});
}

Result<> check_unpriced_model(store::Sql& sql, const store::RunSet& set, const plan::Price& unpriced,
                              Instant now) {
  if (set.max_cost) return make_unpriced_model_error(unpriced, "the cost limit");
  const store::Funds funds = store::read_funds(sql, set.account, now);
  if (funds.balance) return make_unpriced_model_error(unpriced, "the account's balance");
  if (funds.monthly_limit) return make_unpriced_model_error(unpriced, "the account's monthly limit");
  return {};
}

}  // namespace otium::service
