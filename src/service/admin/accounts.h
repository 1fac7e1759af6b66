#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/money.h"
#include "service/admin/guards.h"
#include "service/context.h"
#include "service/paging.h"
#include "store/tables/accounts.h"
#include "store/tables/ledger.h"

namespace otium::service {

// The oldest account, which is made if there is none. It starts without a balance, so its work is never held.
Result<Id> ensure_first_account(const Context& context);

Result<store::AccountRecord> get_account(const Context& context, Id account);
Result<Listing<store::LedgerEntry>> list_ledger(const Context& context, Id account, const Page& page);
Result<std::vector<store::DailySpending>> get_spending(const Context& context, Id account, std::int64_t days);

// What an admin sets. An absent member stays as it is, and an empty inner optional removes the balance or the
// limit.
struct AccountSettings {
  std::optional<std::string> name;
  std::optional<std::optional<Money>> balance;
  std::optional<std::optional<Money>> monthly_limit;
};

struct NewAccount {
  store::AccountRecord account;
  std::string key;  // the secret of its first API key
};

Result<NewAccount> create_account(const Context& context, const AccountSettings& settings,
                                  const std::optional<IdempotencyKey>& once = {});
Result<Listing<store::AccountRecord>> list_accounts(const Context& context, const Page& page);
Result<store::AccountRecord> update_account(const Context& context, Id account,
                                            const AccountSettings& settings,
                                            const Precondition<store::AccountRecord>& precondition);

// Adds to the balance. An account without a balance starts from zero, and is bound by it afterwards.
Result<store::AccountRecord> credit_account(const Context& context, Id account, Money amount,
                                            const std::optional<IdempotencyKey>& once = {});

// Takes from the balance as it stands, so unlike setting it this loses no charge that was made meanwhile.
Result<store::AccountRecord> debit_account(const Context& context, Id account, Money amount,
                                           const std::optional<IdempotencyKey>& once);

}  // namespace otium::service
