#include "service/admin/accounts.h"

#include <chrono>

#include <fmt/core.h>

#include "base/text.h"
#include "service/admin/api_keys.h"
#include "service/refusals.h"

namespace otium::service {
namespace {

// Far enough below what Money holds for sums to stay exact.
constexpr Money largest_amount{1'000'000'000'000'000'000};

Result<> check_amount(const std::string& param, std::optional<Money> amount) {
  if (!amount || (*amount >= Money{} && *amount <= largest_amount)) return {};
  return fail(Fault::invalid, "invalid_amount", "`" + param + "` must be from 0 to a billion dollars.",
              param);
}

Result<> check_settings(const AccountSettings& settings) {
  if (settings.name) {
    if (trim(*settings.name).empty())
      return fail(Fault::invalid, "invalid_parameter", "`name` is empty.", "name");
    TRY(check_label("name", *settings.name, 200));
  }
  TRY(check_amount("balance_usd", settings.balance.value_or(std::nullopt)));
  return check_amount("monthly_limit_usd", settings.monthly_limit.value_or(std::nullopt));
}

// Stores the settings. A change of the balance is also entered in the ledger, under `kind`.
void apply_settings(store::Sql& sql, store::AccountRecord& account, const AccountSettings& settings,
                    std::string_view kind, Instant now) {
  const Money before = account.balance.value_or(Money{});
  account.name = settings.name.value_or(account.name);
  account.balance = settings.balance.value_or(account.balance);
  account.monthly_limit = settings.monthly_limit.value_or(account.monthly_limit);
  store::update_account(sql, account);
  const Money change = account.balance.value_or(Money{}) - before;
  if (change != Money{}) store::insert_ledger_entry(sql, account.id, kind, change, now);
}

// Wakes the engine afterwards, since the account may now be able to pay for its held runs.
Result<store::AccountRecord> change_account(
    const Context& context, Id id,
    const std::function<Result<>(store::Sql&, store::AccountRecord&)>& change) {
  store::AccountRecord changed =
      TRY(context.database.write([&](store::Sql& sql) -> Result<store::AccountRecord> {
        sql.lock("account", id);
        auto account = store::find_account(sql, id, context.now());
        if (!account) return no_such(IdKind::account);
        TRY(change(sql, *account));
        return *account;
      }));
  context.wake_engine();
  return changed;
}

}  // namespace

Result<Id> ensure_first_account(const Context& context) {
  return context.database.write([&](store::Sql& sql) {
    sql.lock("first account");
    if (const std::optional<Id> first = store::find_first_account(sql)) return *first;
    return store::insert_account(sql, "default", context.vault.make_wrapped_key(), context.now());
  });
}

Result<store::AccountRecord> get_account(const Context& context, Id account) {
  return context.database.read([&](store::Sql& sql) -> Result<store::AccountRecord> {
    const auto found = store::find_account(sql, account, context.now());
    if (!found) return no_such(IdKind::account);
    return *found;
  });
}

Result<Listing<store::LedgerEntry>> list_ledger(const Context& context, Id account, const Page& page) {
  return context.database.read([&](store::Sql& sql) {
    return listing_of(store::list_ledger(sql, account, page.below(), page.rows_to_read()), page);
  });
}

Result<std::vector<store::DailySpending>> get_spending(const Context& context, Id account,
                                                       std::int64_t days) {
  const Instant first_day =
      std::chrono::floor<std::chrono::days>(context.now()) - std::chrono::days(days - 1);
  return context.database.read(
      [&](store::Sql& sql) { return store::list_daily_spending(sql, account, first_day); });
}

Result<NewAccount> create_account(const Context& context, const AccountSettings& settings,
                                  const std::optional<IdempotencyKey>& once) {
  if (!settings.name) return fail(Fault::invalid, "missing_parameter", "`name` is required.", "name");
  TRY(check_settings(settings));
  return context.database.write([&](store::Sql& sql) -> Result<NewAccount> {
    TRY(refuse_repeat(sql, once, "Give the account a new key."));
    store::AccountRecord account{.created_at = context.now()};
    account.id =
        store::insert_account(sql, *settings.name, context.vault.make_wrapped_key(), account.created_at);
    apply_settings(sql, account, settings, "credit", account.created_at);
    return NewAccount{account, issue_api_key(context, sql, account.id, "first key").secret};
  });
}

Result<Listing<store::AccountRecord>> list_accounts(const Context& context, const Page& page) {
  return context.database.read([&](store::Sql& sql) {
    return listing_of(store::list_accounts(sql, page.above(), page.rows_to_read(), context.now()), page);
  });
}

Result<store::AccountRecord> update_account(const Context& context, Id account,
                                            const AccountSettings& settings,
                                            const Precondition<store::AccountRecord>& precondition) {
  TRY(check_settings(settings));
  return change_account(context, account, [&](store::Sql& sql, store::AccountRecord& record) -> Result<> {
    TRY(precondition(record));
    apply_settings(sql, record, settings, "adjustment", context.now());
    return {};
  });
}

Result<store::AccountRecord> credit_account(const Context& context, Id account, Money amount,
                                            const std::optional<IdempotencyKey>& once) {
  if (amount <= Money{}) {
    return fail(
        Fault::invalid, "invalid_amount",
        "`amount_usd` must be above 0. To lower a balance, debit the account or set its `balance_usd`.",
        "amount_usd");
  }
  return change_account(context, account, [&](store::Sql& sql, store::AccountRecord& record) -> Result<> {
    if (TRY(is_repeat(sql, once))) return {};
    const Money balance = record.balance.value_or(Money{}) + amount;
    if (balance > largest_amount) {
      return fail(Fault::invalid, "invalid_amount", "A balance can be at most a billion dollars.",
                  "amount_usd");
    }
    apply_settings(sql, record, {.balance = balance}, "credit", context.now());
    return {};
  });
}

Result<store::AccountRecord> debit_account(const Context& context, Id account, Money amount,
                                           const std::optional<IdempotencyKey>& once) {
  if (amount <= Money{})
    return fail(Fault::invalid, "invalid_amount", "`amount_usd` must be above 0.", "amount_usd");
  return change_account(context, account, [&](store::Sql& sql, store::AccountRecord& record) -> Result<> {
    if (TRY(is_repeat(sql, once))) return {};
    if (!record.balance || *record.balance < amount) {
      return fail(Fault::conflict, "balance_too_low",
                  record.balance ? fmt::format("The balance is only ${}.", record.balance->dollars())
                                 : "This account is metered, so it has no balance to lower.",
                  "amount_usd");
    }
    apply_settings(sql, record, {.balance = *record.balance - amount}, "adjustment", context.now());
    return {};
  });
}

}  // namespace otium::service
