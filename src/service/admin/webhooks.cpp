#include "service/admin/webhooks.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "service/admin/destination.h"
#include "service/refusals.h"

namespace otium::service {
namespace {

constexpr std::size_t max_webhooks = 32;  // each adds a row to the commit that ends a run
constexpr Duration delivery_retention = 30 * 24h;
constexpr std::int64_t deliveries_resent_at_once = 10'000;

std::vector<std::string> default_events() {
  return {"batch.completed", "batch.failed", "batch.expired", "batch.cancelled", "run_set.finished"};
}

Result<std::vector<std::string>> checked_events(const std::vector<std::string>& wanted) {
  if (wanted.empty()) return default_events();
  std::vector<std::string> known = default_events();
  known.insert(known.end(), {"run.parked", "run.finished"});
  std::vector<std::string> events;
  for (const std::string& event : wanted) {
    if (!std::ranges::contains(known, event)) {
      return fail(Fault::invalid, "unknown_event",
                  fmt::format("`{}` is no event. The events are {}.", excerpt(event),
                              Json(Json::Array(known.begin(), known.end())).dump()),
                  "events");
    }
    if (!std::ranges::contains(events, event)) events.push_back(event);
  }
  return events;
}

Result<store::WebhookRecord> load_webhook(const Context& context, store::Sql& sql, Id account, Id webhook) {
  if (auto found = store::find_webhook(sql, account, context.vault.account_key(sql, account), webhook)) {
    return *std::move(found);
  }
  return no_such(IdKind::webhook);
}

Result<store::WebhookRecord> change_webhook(const Context& context, store::Sql& sql, Id account,
                                            store::WebhookRecord webhook, const WebhookSettings& settings) {
  webhook.events = TRY(checked_events(settings.events.value_or(webhook.events)));
  webhook.description = settings.description.value_or(webhook.description);
  webhook.enabled = settings.enabled.value_or(webhook.enabled);
  TRY(check_label("description", webhook.description));
  TRY(change_destination(context, webhook.destination, settings.url, settings.new_secret));
  store::save_webhook(sql, account, context.vault.account_key(sql, account), webhook);
  return webhook;
}

Result<> require_enabled_webhook(const Context& context, store::Sql& sql, Id account, Id webhook) {
  if (TRY(load_webhook(context, sql, account, webhook)).enabled) return {};
  return fail(Fault::conflict, "webhook_disabled", "This webhook is disabled. Enable it, and then resend.");
}

}  // namespace

Result<store::WebhookRecord> create_webhook(const Context& context, Id account, WebhookSettings settings,
                                            const std::optional<IdempotencyKey>& once) {
  settings.new_secret = true;
  return context.database.write([&](store::Sql& sql) -> Result<store::WebhookRecord> {
    sql.lock("webhooks", account);
    TRY(refuse_repeat(sql, once, "Rotate the webhook's secret."));
    if (store::list_webhooks(sql, account, context.vault.account_key(sql, account)).size() >= max_webhooks) {
      return fail(Fault::invalid, "too_many_webhooks",
                  fmt::format("An account can have at most {} webhooks.", max_webhooks));
    }
    return change_webhook(context, sql, account, {.created_at = context.now()}, settings);
  });
}

Result<store::WebhookRecord> update_webhook(const Context& context, Id account, Id webhook,
                                            const WebhookSettings& settings,
                                            const Precondition<store::WebhookRecord>& precondition) {
  return context.database.write([&](store::Sql& sql) -> Result<store::WebhookRecord> {
    sql.lock("webhooks", account);
    store::WebhookRecord found = TRY(load_webhook(context, sql, account, webhook));
    if (precondition) TRY(precondition(found));
    return change_webhook(context, sql, account, std::move(found), settings);
  });
}

Result<store::WebhookRecord> get_webhook(const Context& context, Id account, Id webhook) {
  return context.database.read([&](store::Sql& sql) { return load_webhook(context, sql, account, webhook); });
}

Result<std::vector<store::WebhookRecord>> list_webhooks(const Context& context, Id account) {
  return context.database.read([&](store::Sql& sql) {
    return store::list_webhooks(sql, account, context.vault.account_key(sql, account));
  });
}

Result<> delete_webhook(const Context& context, Id account, Id webhook) {
  return context.database.write([&](store::Sql& sql) -> Result<> {
    if (!store::delete_webhook(sql, account, webhook)) return no_such(IdKind::webhook);
    return {};
  });
}

Result<Listing<store::DeliveryRecord>> list_deliveries(const Context& context, Id account,
                                                       const store::DeliveryFilter& filter,
                                                       const Page& page) {
  return context.database.read([&](store::Sql& sql) -> Result<Listing<store::DeliveryRecord>> {
    if (filter.webhook) TRY(load_webhook(context, sql, account, *filter.webhook));
    const Key& key = context.vault.account_key(sql, account);
    return listing_of(store::list_deliveries(sql, account, key, filter, page.below(), page.rows_to_read()),
                      page);
  });
}

Result<store::DeliveryRecord> resend_delivery(const Context& context, Id account, Id delivery) {
  return context.database.write([&](store::Sql& sql) -> Result<store::DeliveryRecord> {
    sql.lock("webhooks", account);
    const Key& key = context.vault.account_key(sql, account);
    const std::optional<store::DeliveryRecord> found = store::find_delivery(sql, account, key, delivery);
    if (!found) return no_such(IdKind::delivery);
    TRY(require_enabled_webhook(context, sql, account, found->webhook));
    store::make_delivery_due(sql, delivery, context.now());
    return store::find_delivery(sql, account, key, delivery).value_or(*found);
  });
}

Result<std::int64_t> resend_failed_deliveries(const Context& context, Id account, Id webhook) {
  return context.database.write([&](store::Sql& sql) -> Result<std::int64_t> {
    sql.lock("webhooks", account);
    TRY(require_enabled_webhook(context, sql, account, webhook));
    return store::make_failed_deliveries_due(sql, account, webhook, deliveries_resent_at_once, context.now());
  });
}

Result<bool> sweep_deliveries(const Context& context) {
  const Instant cutoff = context.now() - delivery_retention;
  const bool any =
      TRY(context.database.read([&](store::Sql& sql) { return store::has_deliveries_before(sql, cutoff); }));
  if (any)
    TRY(context.database.write_to_free_space(
        [&](store::Sql& sql) { store::erase_some_deliveries_before(sql, cutoff); }));
  return any;
}

}  // namespace otium::service
