#include "service/views/damage.h"

#include <memory>
#include <utility>

#include <fmt/core.h>

#include "service/ownership.h"

namespace otium::service {

ViewedSet open_for_viewing(const Context& context, store::Sql& sql, const store::RunSet& row) {
  auto opened = store::unless_damaged([&] { return open_without_assets(context, sql, row); });
  if (opened) return {*std::move(opened), {}};
  const Key key = context.vault.account_key(sql, row.account);
  const core::Terms no_steps{.plan = std::make_shared<const plan::Plan>(),
                             .assets = std::make_shared<const expr::Assets>()};
  return {{row, no_steps, key},
          fmt::format("The run set's workflow cannot be loaded: {}.", opened.error().message)};
}

}  // namespace otium::service
