#include "service/submit/batches.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "service/ownership.h"
#include "service/refusals.h"
#include "service/submit/batch_file.h"
#include "service/submit/table_file.h"
#include "service/views/progress.h"
#include "store/tables/journal.h"
#include "store/tables/run_queries.h"

namespace otium::service {
namespace {

// The SDKs give up after three tries of ten minutes.
constexpr Duration retries_arrive_within = 1h;
constexpr std::int64_t lines_that_show_the_model = 512;
constexpr std::int64_t largest_table_checked_at_once = 1 << 20;  // bytes

Batch read_batch(const Context& context, store::Sql& sql, const store::RunSet& set) {
  return {.row = set,
          .runs = store::read_run_counts(sql, set.id),
          .usage = total_bought(store::read_step_counts(sql, set.id)).usage,
          .model = store::find_first_model(
              sql, set.first_run, set.first_run + std::min(set.total, lines_that_show_the_model) - 1),
          .metadata = store::read_note(sql, context.vault.account_key(sql, set.account), set.id)};
}

Batch batch_of_check(const store::TableCheck& check) {
  const BatchRequest request = batch_request_from(check.content);
  return {.row = {.id = check.id,
                  .account = check.account,
                  .endpoint = request.endpoint,
                  .completion_window = request.completion_window,
                  .input_file = request.input_file,
                  .created_at = check.created_at,
                  .expires_at = check.created_at + Duration(check.content["window"].integer().value_or(0)),
                  .ended_at = check.ended_at},
          .metadata = request.metadata,
          .check = check.state,
          .errors = check.content["errors"]};
}

// The check is looked for first, since it turns into the run set and never the other way.
Result<Batch> find_batch(const Context& context, store::Sql& sql, Id account, Id batch) {
  const auto checks =
      store::select_table_checks(sql, context.vault, "account_id = $1 AND id = $2", {account, batch});
  if (!checks.empty()) return batch_of_check(checks.front());
  const Result<store::RunSet> set = find_own_set(sql, account, batch);
  if (!set || !set->input_file) return no_such(IdKind::batch);
  return read_batch(context, sql, *set);
}

// Finds the batch that an earlier copy of a request made. Copies share an idempotency key. Without a key, two
// requests are copies when they have the same body and one of them says that it is a retry.
class DuplicateFinder {
 public:
  DuplicateFinder(const Context& context, Id account, const BatchRequest& request)
      : vault_(context.vault),
        account_(account),
        request_(request),
        now_(context.now()),
        digest_(to_hex(sha256(request.idempotency_key.value_or(to_json(request).dump())))) {}

  std::string request_key() const {
    return (request_.idempotency_key ? "key:" : request_.is_retry ? "retry:" : "body:") + digest_;
  }

  // `staged` is the request's own run set, once it has one. A slow first try may be overtaken by its own
  // retry, whose run set then has a later id than that.
  std::optional<Id> find_earlier(store::Sql& sql, std::optional<Id> staged) const {
    if (request_.idempotency_key) return find(sql, request_key(), 0, {});
    if (!request_.is_retry) return staged ? find(sql, "retry:" + digest_, *staged, {}) : std::nullopt;
    const auto first_try = find(sql, "body:" + digest_, 0, now_ - retries_arrive_within);
    const auto retry = find(sql, request_key(), first_try.value_or(0), now_ - retries_arrive_within);
    return retry ? retry : first_try;
  }

 private:
  std::optional<Id> find(store::Sql& sql, const std::string& key, Id after, Instant since) const {
    constexpr std::string_view clause =
        "account_id = $1 AND request_key = $2 AND id > $3 AND created_at >= $4 ORDER BY id DESC LIMIT 1";
    const auto checks = store::select_table_checks(sql, vault_, clause, {account_, key, after, since});
    const auto sets = store::select_run_sets(sql, clause, {account_, key, after, since});
    if (checks.empty() && sets.empty()) return std::nullopt;
    return std::max(checks.empty() ? 0 : checks.front().id, sets.empty() ? 0 : sets.front().id);
  }

  store::Vault& vault_;
  Id account_;
  const BatchRequest& request_;
  Instant now_;
  std::string digest_;
};

// Null for a batch of lines, and once retention has taken the table.
Result<Json> find_reading(const Context& context, Id account, Id batch) {
  return context.database.read([&](store::Sql& sql) -> Json {
    const auto checks = store::select_table_checks(sql, context.vault, "id = $1", {batch});
    if (!checks.empty()) return reading_of(batch_request_from(checks.front().content).table.value());
    return store::read_table(sql, context.vault.account_key(sql, account), batch)["reading"];
  });
}

Result<Batch> answer_duplicate(const Context& context, Id account, const BatchRequest& request, Id earlier) {
  Batch batch = TRY(get_batch(context, account, earlier));
  const store::RunSet& row = batch.row;
  const bool same_window =
      request.completion_window.empty() || request.completion_window == row.completion_window;
  const Json reading = TRY(find_reading(context, account, earlier));
  const bool same_reading = reading.is_null() || (request.table && reading == reading_of(*request.table));
  if (row.input_file != request.input_file || row.endpoint != request.endpoint || !same_window ||
      !same_reading) {
    return fail(
        Fault::conflict, "idempotency_key_reused",
        "This Idempotency-Key was used for a batch with another file, endpoint, window or table option.");
  }
  return batch;
}

// The workflow's version and the window are settled now, as they would be for a small table.
Result<Batch> leave_to_be_checked(const Context& context, const Draft& draft, const BatchRequest& request,
                                  const DuplicateFinder& duplicates) {
  BatchRequest settled = request;
  settled.completion_window = draft.row.completion_window;
  settled.table.value().workflow =
      fmt::format("{}@{}", draft.terms.plan->name, draft.workflow_version.value());
  Json content = to_json(settled);
  content.set("window", (draft.row.expires_at - draft.row.created_at).count());
  const store::TableCheck check{.account = draft.row.account,
                                .request_key = duplicates.request_key(),
                                .created_at = context.now(),
                                .content = std::move(content)};
  const Id id = TRY(context.database.write_new_work([&](store::Sql& sql) {
    sql.lock("account", check.account);
    const std::optional<Id> earlier = duplicates.find_earlier(sql, {});
    return earlier ? *earlier : store::insert_table_check(sql, context.vault, check);
  }));
  return answer_duplicate(context, check.account, request, id);
}

Result<Batch> accept_batch(const Context& context, SetBuilder& builder, const BatchRequest& request,
                           const DuplicateFinder& duplicates) {
  const store::OpenSet& set = builder.set();
  std::optional<Id> earlier;
  const Result<std::int64_t> accepted = builder.accept([&](store::Sql& sql) -> Result<> {
    earlier = duplicates.find_earlier(sql, set.row.id);
    if (earlier) return fail(Fault::conflict, "repeated", "The same request was accepted meanwhile.");
    if (!request.metadata.is_null()) store::write_note(sql, set.key, set.row.id, request.metadata);
    return {};
  });
  if (earlier) return answer_duplicate(context, set.row.account, request, *earlier);
  if (!accepted) return Failure(accepted.error());
  return get_batch(context, set.row.account, set.row.id);
}

}  // namespace

Result<Batch> create_batch(const Context& context, Id account, const BatchRequest& request) {
  const DuplicateFinder duplicates(context, account, request);
  const auto earlier =
      TRY(context.database.read([&](store::Sql& sql) { return duplicates.find_earlier(sql, {}); }));
  if (earlier) return answer_duplicate(context, account, request, *earlier);
  if (!request.table) {
    const auto builder = TRY(read_batch_file(context, account, request, duplicates.request_key()));
    return accept_batch(context, *builder, request, duplicates);
  }
  Draft draft = TRY(draft_table(context, account, request, duplicates.request_key()));
  if (TRY(find_input_file(context, account, request)).bytes > largest_table_checked_at_once)
    return leave_to_be_checked(context, draft, request, duplicates);
  const ReadTable table = TRY(read_table_file(context, std::move(draft), request));
  return accept_batch(context, *table.builder, request, duplicates);
}

Result<SetEstimate> estimate_batch(const Context& context, Id account, const BatchRequest& request) {
  if (!request.table)
    return TRY(read_batch_file(context, account, request, std::nullopt))->measured_estimate();
  ReadTable table =
      TRY(read_table_file(context, TRY(draft_table(context, account, request, std::nullopt)), request));
  SetEstimate estimate = TRY(table.builder->measured_estimate());
  estimate.table = std::move(table.report);
  return estimate;
}

Result<Batch> get_batch(const Context& context, Id account, Id batch) {
  return context.database.read([&](store::Sql& sql) { return find_batch(context, sql, account, batch); });
}

Result<Listing<Batch>> list_batches(const Context& context, Id account, const Page& page) {
  return context.database.read([&](store::Sql& sql) {
    std::map<Id, Batch, std::greater<>> by_id;
    for (const store::TableCheck& check : store::select_table_checks(
             sql, context.vault, "account_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
             {account, page.below(), page.rows_to_read()})) {
      by_id[check.id] = batch_of_check(check);
    }
    for (const store::RunSet& set : store::select_run_sets(
             sql, "account_id = $1 AND input_file_id IS NOT NULL AND id < $2 ORDER BY id DESC LIMIT $3",
             {account, page.below(), page.rows_to_read()})) {
      by_id[set.id] = read_batch(context, sql, set);
    }
    std::vector<Batch> rows;
    for (auto& [id, batch] : by_id) {
      if (std::ssize(rows) < page.rows_to_read()) rows.push_back(std::move(batch));
    }
    return listing_of(std::move(rows), page);
  });
}

Result<Batch> cancel_batch(const Context& context, Id account, Id batch) {
  Result<Batch> cancelled = context.database.write([&](store::Sql& sql) -> Result<Batch> {
    store::cancel_table_check(sql, account, batch, context.now());
    if (const Batch found = TRY(find_batch(context, sql, account, batch)); !found.check)
      store::request_cancel(sql, found.row, context.now());
    return find_batch(context, sql, account, batch);
  });
  context.wake_engine();
  return cancelled;
}

}  // namespace otium::service
