#include "service/reuse/disposable_sets.h"

#include "store/retention.h"
#include "store/tables/counts.h"

namespace otium::service {

Result<std::vector<store::RunSet>> list_undiscarded_sets(const Context& context, Id account) {
  return context.database.read([&](store::Sql& sql) {
    return store::select_run_sets(sql, "account_id = $1 AND content_deleted_at IS NULL ORDER BY id DESC",
                                  {account});
  });
}

Result<> discard_run_set(const Context& context, const store::RunSet& set) {
  const auto discard_page = [&](store::Sql& sql) { return store::discard_page(sql, set, context.now()); };
  for (bool has_more = true; has_more;) has_more = TRY(context.database.write_to_free_space(discard_page));
  return {};
}

Result<> allow_spending(const Context& context, const store::RunSet& set, std::optional<Money> more) {
  return context.database.write([&](store::Sql& sql) {
    store::set_prices(sql, set.id, context.config.catalog.prices(set.completion_window));
    store::set_max_cost(sql, set.id,
                        more ? std::optional(store::read_cost(sql, set.id) + *more) : std::nullopt);
  });
}

Result<Money> cost_of_all_run_sets(const Context& context, Id account) {
  return context.database.read([&](store::Sql& sql) { return store::read_cost_of_account(sql, account); });
}

}  // namespace otium::service
