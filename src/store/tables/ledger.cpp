#include "store/tables/ledger.h"

namespace otium::store {

void insert_ledger_entry(Sql& sql, Id account, std::string_view kind, Money amount, Instant now) {
  sql.execute("INSERT INTO ledger (account_id, kind, amount, created_at) VALUES ($1, $2, $3, $4)",
              {account, kind, amount, now});
}

std::vector<LedgerEntry> list_ledger(Sql& sql, Id account, Id below, std::int64_t limit) {
  return sql.all(
      "SELECT id, kind, amount, run_set_id, node_key, product, attempts, input_tokens, cached_tokens, "
      "output_tokens, created_at FROM ledger WHERE account_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
      {account, below, limit}, [](Row& row) {
        LedgerEntry entry;
        row.into(entry.id, entry.kind, entry.amount, entry.run_set, entry.node_key, entry.product,
                 entry.attempts, entry.input_tokens, entry.cached_tokens, entry.output_tokens,
                 entry.created_at);
        return entry;
      });
}

std::vector<DailySpending> list_daily_spending(Sql& sql, Id account, Instant first_day) {
  return sql.all(
      "SELECT day, product, amount FROM daily_spending WHERE account_id = $1 AND day >= $2 "
      "ORDER BY day, product",
      {account, first_day}, [](Row& row) {
        DailySpending spending;
        row.into(spending.day, spending.product, spending.amount);
        return spending;
      });
}

}  // namespace otium::store
