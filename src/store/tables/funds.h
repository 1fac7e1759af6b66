#pragma once

#include <optional>
#include <string_view>

#include "base/ids.h"
#include "store/sql/sql.h"

namespace otium::store {

// An account's money. Take sql.lock("account", id) before acting on it.
struct Funds {
  std::optional<Money> balance;
  std::optional<Money> monthly_limit;
  Money reserved;
  Money spent_this_month;

  // What can still be reserved, which is negative after overruns; nullopt when nothing limits it.
  std::optional<Money> available() const;

  // The tighter of the balance and the monthly limit, as a hold names it: "balance" or "spend_limit".
  std::string_view hold_reason() const;
};

Funds read_funds(Sql& sql, Id account, Instant now);

// Takes `charged` from the balance and the month, and changes the reserved total by `reserving`.
void move_funds(Sql& sql, Id account, Money charged, Money reserving, Instant now);

}  // namespace otium::store
