#include "service/host/table_checker.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/log.h"
#include "service/submit/table_file.h"
#include "store/tables/run_queries.h"
#include "store/tables/table_checks.h"

namespace otium::service {
namespace {

constexpr Duration check_lease = 20s;

// So that a table which brings its server down does not do so for ever.
constexpr std::int64_t most_tries_at_table = 10;

// False once it is stopped.
bool rest_for(Duration pause, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
  return !stop.stop_requested();
}

Result<> make_run_set(const Context& context, const store::TableCheck& check,
                      const std::function<bool()>& is_wanted) {
  const BatchRequest request = batch_request_from(check.content);
  if (!request.table || check.claims > most_tries_at_table)
    return fail(Fault::invalid, "invalid_table", "The server could not check this table. Submit it again.");
  Draft draft = TRY(draft_table(context, check.account, request, check.request_key));
  draft.row.id = check.id;
  draft.row.created_at = check.created_at;
  const ReadTable table = TRY(read_table_file(context, std::move(draft), request, is_wanted));
  TRY(table.builder->accept([&](store::Sql& sql) -> Result<> {
    if (!store::finish_table_check(sql, check))
      return fail(Fault::unavailable, "submission_interrupted", "The check was stopped.");
    if (!request.metadata.is_null())
      store::write_note(sql, table.builder->set().key, check.id, request.metadata);
    return {};
  }));
  return {};
}

// A second thread keeps the claim, and so finds out when the batch is cancelled.
Result<> work_on_claim(const Context& context, const store::TableCheck& check, const std::stop_token& stop) {
  std::atomic<bool> is_claimed = true;
  const std::jthread keeper([&](const std::stop_token& done) {
    const auto keep = [&](store::Sql& sql) {
      return store::keep_table_check(sql, check, context.now() + check_lease);
    };
    while (is_claimed && rest_for(check_lease / 10, done))
      is_claimed = context.database.write(keep).value_or(true);
  });
  return make_run_set(context, check, [&] { return is_claimed && !stop.stop_requested(); });
}

// Gives the account whose table it was, if there was one.
Result<std::optional<Id>> check_next_table(const Context& context, Id last_account,
                                           const std::stop_token& stop) {
  const Instant now = context.now();
  const auto due = TRY(context.database.read(
      [&](store::Sql& sql) { return store::find_due_table_check(sql, last_account, now); }));
  if (!due) return std::nullopt;
  auto check = TRY(context.database.write([&](store::Sql& sql) {
    return store::claim_table_check(sql, context.vault, *due, now, now + check_lease);
  }));
  if (!check) return last_account;

  const Result<> made = work_on_claim(context, *check, stop);
  if (made) return check->account;
  if (made.error().fault == Fault::unavailable) {
    log::warn("a table's check was cut short", {{"cause", made.error().message}});
    return check->account;
  }
  LineErrors errors;
  errors.add(made.error(), 0);
  check->content.set("errors", errors.to_json());
  TRY(context.database.write(
      [&](store::Sql& sql) { store::fail_table_check(sql, context.vault, *check, context.now()); }));
  return check->account;
}

}  // namespace

void run_table_checks(const Context& context, const std::stop_token& stop) {
  std::optional<Id> account;
  while (rest_for(account ? 0s : 1s, stop))
    account = check_next_table(context, account.value_or(0), stop).value_or(std::nullopt);
}

}  // namespace otium::service
