#include "service/reuse/model_changes.h"

#include <fmt/core.h>

namespace otium::service {

Result<> supersede_previous_models(const Context& context, Id account) {
  return context.database.write([&](store::Sql& sql) {
    sql.lock("account", account);
    store::supersede_previous_models(sql, account);
  });
}

Result<> accept_models(const Context& context, Id account, Id run_set) {
  TRY(context.database.write([&](store::Sql& sql) {
    sql.lock("account", account);
    store::accept_models(sql, account, run_set);
  }));
  context.wake_engine();
  return {};
}

Result<bool> has_superseded_model(const Context& context, Id run_set) {
  return context.database.read([&](store::Sql& sql) { return store::has_superseded_model(sql, run_set); });
}

std::string format_model_change(const store::ModelChange& change) {
  return fmt::format(R"(the model in the responses changed from "{}" to "{}")", change.previous_model,
                     change.current_model);
}

}  // namespace otium::service
