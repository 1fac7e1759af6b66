#include "service/host/retention.h"

#include "store/commit/staging.h"
#include "store/retention.h"
#include "store/tables/files.h"
#include "store/tables/table_checks.h"

namespace otium::service {
namespace {

// A submission that writes nothing for this long was left by a server that died.
constexpr Duration submission_idle_timeout = 15min;

}  // namespace

Result<bool> apply_retention(const Context& context) {
  const Instant now = context.now();
  const auto set = TRY(context.database.read(
      [&](store::Sql& sql) { return store::find_set_past_retention(sql, now - context.config.retention); }));
  if (!set) return false;
  TRY(context.database.write_to_free_space([&](store::Sql& sql) {
    store::delete_page_of_content(sql, context.vault.account_key(sql, set->account), *set, now);
  }));
  return true;
}

Result<> sweep_submissions(const Context& context) {
  const auto old_check = TRY(context.database.read([&](store::Sql& sql) {
    return store::find_old_table_check(sql, context.now() - context.config.retention);
  }));
  if (old_check)
    TRY(context.database.write_to_free_space(
        [&](store::Sql& sql) { store::delete_table_check(sql, *old_check); }));
  return store::sweep_abandoned_sets(context.database, context.now() - submission_idle_timeout);
}

Result<> abandon_unfinished_submissions(const Context& context) {
  return context.database.write_to_free_space([](store::Sql& sql) {
    store::hide_unfinished_uploads(sql);
    store::abandon_staged_sets(sql);
    store::release_table_checks(sql);
  });
}

}  // namespace otium::service
