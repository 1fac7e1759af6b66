#include "core/call_budget.h"

namespace otium::core {

Json serialize_call_budget(const CallBudget& budget) {
  return Json::object({{"max_cost", budget.max_cost.nanos},
                       {"top_up", budget.top_up.nanos},
                       {"output_limit", budget.output_limit},
                       {"is_reserved", budget.is_reserved},
                       {"is_reduced", budget.is_output_limit_reduced}});
}

CallBudget parse_call_budget(const Json& stored) {
  return {.max_cost = {stored["max_cost"].integer().value_or(0)},
          .top_up = {stored["top_up"].integer().value_or(0)},
          .output_limit = static_cast<std::int32_t>(stored["output_limit"].integer().value_or(0)),
          .is_reserved = stored["is_reserved"] == Json(true),
          .is_output_limit_reduced = stored["is_reduced"] == Json(true)};
}

}  // namespace otium::core
