#include "store/tables/funds.h"

#include <algorithm>

namespace otium::store {

std::optional<Money> Funds::available() const {
  std::optional<Money> left = balance;
  if (monthly_limit) left = std::min(*monthly_limit - spent_this_month, balance.value_or(*monthly_limit));
  if (!left) return std::nullopt;
  return *left - reserved;
}

std::string_view Funds::hold_reason() const {
  const bool limit_is_nearer = monthly_limit && (!balance || *monthly_limit - spent_this_month < *balance);
  return limit_is_nearer ? "spend_limit" : "balance";
}

Funds read_funds(Sql& sql, Id account, Instant now) {
  Funds funds;
  sql.each(R"(SELECT balance, monthly_limit, reserved, CASE WHEN month >= $2 THEN spent ELSE 0 END
              FROM accounts WHERE id = $1)",
           {account, start_of_month(now)}, [&](Row& row) {
             row.into(funds.balance, funds.monthly_limit, funds.reserved, funds.spent_this_month);
           });
  return funds;
}

// The month never moves back, so a clock that does cannot reset what was spent.
void move_funds(Sql& sql, Id account, Money charged, Money reserving, Instant now) {
  if (charged == Money{} && reserving == Money{}) return;
  sql.execute(R"(
      UPDATE accounts
      SET balance = balance - $2, reserved = reserved + $3,
          spent = $2 + CASE WHEN month >= $4 THEN spent ELSE 0 END,
          month = CASE WHEN month >= $4 THEN month ELSE $4 END
      WHERE id = $1)",
              {account, charged, reserving, start_of_month(now)});
}

}  // namespace otium::store
