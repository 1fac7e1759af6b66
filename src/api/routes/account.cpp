#include "api/routes/account.h"

#include "api/guards.h"
#include "api/lists.h"
#include "api/routes.h"
#include "service/admin/api_keys.h"
#include "wire/values.h"

namespace otium::api {
namespace {

Json describe_ledger_entry(const store::LedgerEntry& entry, const PublicIds& ids) {
  return Json::object({{"id", ids.encode(IdKind::ledger_entry, entry.id)},
                       {"kind", entry.kind},
                       {"amount_usd", entry.amount.to_json()},
                       {"run_set_id", wire::id_or_null(ids, IdKind::run_set, entry.run_set)},
                       {"node_key", entry.node_key},
                       {"product", entry.product},
                       {"attempts", entry.attempts},
                       {"input_tokens", entry.input_tokens},
                       {"cached_tokens", entry.cached_tokens},
                       {"output_tokens", entry.output_tokens},
                       {"created_at", rfc3339(entry.created_at)}});
}

Json describe_spending(const store::DailySpending& spending) {
  const std::string time = rfc3339(spending.day);
  return Json::object({{"day", time.substr(0, time.find('T'))},
                       {"product", spending.product},
                       {"amount_usd", spending.amount.to_json()}});
}

Json describe_api_key(const store::ApiKeyRecord& key, const PublicIds& ids) {
  return Json::object({{"id", ids.encode(IdKind::api_key, key.id)},
                       {"name", key.name},
                       {"hint", key.hint},
                       {"created_at", rfc3339(key.created_at)},
                       {"revoked_at", wire::time_or_null(key.revoked_at)}});
}

Result<Response> get_own_account(const Request& request) {
  const auto account = TRY(service::get_account(request.context, request.account));
  return respond(describe_account(account, request.ids()).set("admin", request.admin));
}

Result<Response> get_ledger(const Request& request) {
  const service::Page page = TRY(request.page(IdKind::ledger_entry, 100));
  const auto entries = TRY(service::list_ledger(request.context, request.account, page));
  return respond(describe_list(entries, describe_ledger_entry, request.ids()));
}

Result<Response> get_spending(const Request& request) {
  const std::int64_t days = TRY(request.number("days", 30, 1, 3660));
  const auto spending = TRY(service::get_spending(request.context, request.account, days));
  return respond(Json::object({{"days", describe_each(spending, describe_spending)}}));
}

Result<Response> list_api_keys(const Request& request) { return list_keys_of(request, request.account); }

Result<Response> create_api_key(const Request& request) { return create_key_of(request, request.account); }

Result<Response> revoke_api_key(const Request& request) {
  const Id key = TRY(request.id(IdKind::api_key));
  return revoke_key_of(request, request.account, key);
}

}  // namespace

Json describe_account(const store::AccountRecord& account, const PublicIds& ids) {
  return Json::object({{"id", ids.encode(IdKind::account, account.id)},
                       {"name", account.name},
                       {"balance_usd", wire::money_or_null(account.balance)},
                       {"reserved_usd", account.reserved.to_json()},
                       {"monthly_limit_usd", wire::money_or_null(account.monthly_limit)},
                       {"spent_this_month_usd", account.spent_this_month.to_json()},
                       {"created_at", rfc3339(account.created_at)}});
}

Result<Response> list_keys_of(const Request& request, Id account) {
  const service::Page page = TRY(request.page(IdKind::api_key, 100));
  const auto keys = TRY(service::list_api_keys(request.context, account, page));
  return respond(describe_list(keys, describe_api_key, request.ids()));
}

Result<Response> create_key_of(const Request& request, Id account) {
  const Json body = TRY(request.json());
  const std::string name = TRY(optional_text(body, "name")).value_or("");
  const auto key = TRY(service::create_api_key(request.context, account, name, idempotency_key(request)));
  return respond(describe_api_key(key.record, request.ids()).set("secret", key.secret), 201);
}

Result<Response> revoke_key_of(const Request& request, Id account, Id key) {
  const auto revoked = TRY(service::revoke_api_key(request.context, account, key));
  return respond(describe_api_key(revoked, request.ids()));
}

void add_account_routes(Router& router) {
  router.add("GET", "/v1/account", get_own_account);
  router.add("GET", "/v1/account/ledger", get_ledger);
  router.add("GET", "/v1/account/spending", get_spending);
  router.add("GET", "/v1/api-keys", list_api_keys);
  router.add("POST", "/v1/api-keys", create_api_key);
  router.add("DELETE", "/v1/api-keys/{id}", revoke_api_key);
}

}  // namespace otium::api
