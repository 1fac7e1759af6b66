#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "store/sql/sql.h"

namespace otium::store {

struct LedgerEntry {
  Id id = 0;
  std::string kind;
  Money amount;  // the change to the balance
  std::optional<Id> run_set;
  std::optional<std::string> node_key;
  std::optional<std::string> product;
  std::int64_t attempts = 0;
  std::int64_t input_tokens = 0;
  std::int64_t cached_tokens = 0;
  std::int64_t output_tokens = 0;
  Instant created_at;
};

struct DailySpending {
  Instant day;
  std::string product;
  Money amount;
};

// A credit or an adjustment. Charges are entered by the commits that make them.
void insert_ledger_entry(Sql& sql, Id account, std::string_view kind, Money amount, Instant now);

std::vector<LedgerEntry> list_ledger(Sql& sql, Id account, Id below, std::int64_t limit);  // newest first
std::vector<DailySpending> list_daily_spending(Sql& sql, Id account, Instant first_day);

}  // namespace otium::store
