#include <array>

#include <fmt/core.h>

#include "api/guards.h"
#include "api/lists.h"
#include "api/routes.h"
#include "api/routes/account.h"
#include "service/views/pools.h"
#include "wire/values.h"

namespace otium::api {
namespace {

// In the order of the enum.
constexpr std::array driver_names{"process", "command", "kubernetes"};

Json describe_pool_hold(const service::Hold& hold) {
  return Json::object({{"reason", hold.reason},
                       {"latest_start", wire::time_or_null(hold.latest_start)},
                       {"detail", hold.detail}});
}

Json describe_pool(const service::PoolView& view) {
  const config::Pool& pool = *view.pool;
  return Json::object({
      {"name", pool.name},
      {"kind", pool.dialect->name()},
      {"state", view.state},
      {"driver",
       pool.capacity ? Json(driver_names.at(static_cast<std::size_t>(pool.capacity->driver))) : Json()},
      {"price", wire::money_or_null(view.price)},
      {"queued", view.queued},
      {"in_flight", view.in_flight},
      {"spilling", view.spilling},
      {"stopped", view.is_stopped},
      {"holds", describe_each(view.holds, describe_pool_hold)},
  });
}

// Takes a number, or a string of its digits.
Result<Money> required_dollars(const Json& body, const std::string& name) {
  const Json& value = body[name];
  if (const auto amount = Money::parse(value.is_string() ? value.text() : value.digits())) return *amount;
  return fail(
      Fault::invalid, "invalid_amount",
      fmt::format("`{}` must be a number of dollars, at most a billion and to at most nine places.", name),
      name);
}

// The outer optional is empty when the member is absent, and the inner one when it is null, which clears the
// amount.
Result<std::optional<std::optional<Money>>> clearable_dollars(const Json& body, const std::string& name) {
  std::optional<std::optional<Money>> setting;
  if (body.find(name) != nullptr) setting.emplace();
  if (!body[name].is_null()) setting = TRY(required_dollars(body, name));
  return setting;
}

Result<service::AccountSettings> account_settings(const Json& body) {
  service::AccountSettings settings;
  settings.name = TRY(optional_text(body, "name"));
  settings.balance = TRY(clearable_dollars(body, "balance_usd"));
  settings.monthly_limit = TRY(clearable_dollars(body, "monthly_limit_usd"));
  return settings;
}

Result<Response> create_account(const Request& request) {
  const Json body = TRY(request.json());
  TRY(allow_only(body, {"name", "balance_usd", "monthly_limit_usd"}));
  const service::AccountSettings settings = TRY(account_settings(body));
  const auto created = TRY(service::create_account(request.context, settings, idempotency_key(request)));
  return respond(
      Json::object({{"account", describe_account(created.account, request.ids())}, {"key", created.key}}),
      201);
}

Result<Response> list_accounts(const Request& request) {
  const service::Page page = TRY(request.page(IdKind::account, 100));
  const auto accounts = TRY(service::list_accounts(request.context, page));
  return respond(describe_list(accounts, describe_account, request.ids()));
}

Result<Response> get_any_account(const Request& request) {
  const Id account = TRY(request.id(IdKind::account));
  const auto found = TRY(service::get_account(request.context, account));
  return respond(describe_account(found, request.ids()));
}

Result<Response> update_account(const Request& request) {
  const Id account = TRY(request.id(IdKind::account));
  const Json body = TRY(request.json());
  TRY(allow_only(body, {"name", "balance_usd", "monthly_limit_usd", "expected"}));
  const service::AccountSettings settings = TRY(account_settings(body));
  const auto is_as_expected = [&](const store::AccountRecord& found) {
    return check_expected_fields(body, describe_account(found, request.ids()));
  };
  const auto updated = TRY(service::update_account(request.context, account, settings, is_as_expected));
  return respond(describe_account(updated, request.ids()));
}

// `change` is the use case of a credit or of a debit.
Handler change_balance(decltype(&service::debit_account) change) {
  return [change](const Request& request) -> Result<Response> {
    const Id account = TRY(request.id(IdKind::account));
    const Json body = TRY(request.json());
    const Money amount = TRY(required_dollars(body, "amount_usd"));
    const auto changed = TRY(change(request.context, account, amount, idempotency_key(request)));
    return respond(describe_account(changed, request.ids()));
  };
}

Result<Response> list_keys_of_account(const Request& request) {
  const Id account = TRY(request.id(IdKind::account));
  TRY(service::get_account(request.context, account));
  return list_keys_of(request, account);
}

Result<Response> create_key_for_account(const Request& request) {
  const Id account = TRY(request.id(IdKind::account));
  return create_key_of(request, account);
}

Result<Response> revoke_key_of_account(const Request& request) {
  const Id account = TRY(request.id(IdKind::account));
  const Id key = TRY(request.id(IdKind::api_key, "key_id"));
  return revoke_key_of(request, account, key);
}

Result<Response> list_pools(const Request& request) {
  const auto pools = TRY(service::list_pools(request.context));
  return respond(describe_whole_list(describe_each(pools, describe_pool)));
}

Handler order_pool(service::PoolOrder order) {
  return [order](const Request& request) -> Result<Response> {
    const auto pool = TRY(service::order_pool(request.context, request.path("name"), order));
    return respond(describe_pool(pool));
  };
}

}  // namespace

void add_admin_routes(Router& router) {
  const RouteOptions admin{.access = Access::admin};
  router.add("POST", "/v1/admin/accounts", create_account, admin);
  router.add("GET", "/v1/admin/accounts", list_accounts, admin);
  router.add("GET", "/v1/admin/accounts/{id}", get_any_account, admin);
  router.add("PATCH", "/v1/admin/accounts/{id}", update_account, admin);
  router.add("POST", "/v1/admin/accounts/{id}/credit", change_balance(service::credit_account), admin);
  router.add("POST", "/v1/admin/accounts/{id}/debit", change_balance(service::debit_account), admin);
  router.add("GET", "/v1/admin/accounts/{id}/api-keys", list_keys_of_account, admin);
  router.add("POST", "/v1/admin/accounts/{id}/api-keys", create_key_for_account, admin);
  router.add("DELETE", "/v1/admin/accounts/{id}/api-keys/{key_id}", revoke_key_of_account, admin);
  router.add("GET", "/v1/admin/pools", list_pools, admin);
  router.add("POST", "/v1/admin/pools/{name}/start", order_pool(service::PoolOrder::start), admin);
  router.add("POST", "/v1/admin/pools/{name}/stop", order_pool(service::PoolOrder::stop), admin);
  router.add("POST", "/v1/admin/pools/{name}/resume", order_pool(service::PoolOrder::resume), admin);
}

}  // namespace otium::api
