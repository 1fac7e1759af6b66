#include "store/tables/deliveries.h"

#include <algorithm>

#include <fmt/core.h>

namespace otium::store {
namespace {

constexpr std::int64_t deliveries_erased_at_once = 1000;
constexpr std::string_view delivery_columns =
    "id, account_id, webhook_id, type, data, created_at, due_at, attempts, last_status, last_error, "
    "delivered_at, sealed_url";

// A URL is sealed with its webhook's id, so that one claim seals it once for all its deliveries.
auto delivery_reader(const Key& key) {
  return [&key](Row& row) {
    DeliveryRecord delivery;
    row.into(delivery.id, delivery.account, delivery.webhook, delivery.type, delivery.data,
             delivery.created_at, delivery.due_at, delivery.attempts, delivery.last_status,
             delivery.last_error, delivery.delivered_at);
    delivery.url = key.open(row.next<std::string_view>(), delivery.webhook);
    return delivery;
  };
}

std::string_view condition_for(DeliveryStatus status) {
  if (status == DeliveryStatus::pending) return "due_at IS NOT NULL";
  if (status == DeliveryStatus::delivered) return "delivered_at IS NOT NULL";
  return "due_at IS NULL AND delivered_at IS NULL";  // that of the index `deliveries_failed`
}

}  // namespace

std::vector<WaitingWebhook> find_webhooks_with_due_deliveries(Sql& sql, Instant now) {
  return sql.all(
      "SELECT id, account_id FROM webhooks WHERE enabled = 1 AND "
      "(SELECT MIN(due_at) FROM deliveries WHERE webhook_id = webhooks.id AND due_at IS NOT NULL) <= $1",
      {now}, [](Row& row) {
        WaitingWebhook webhook;
        row.into(webhook.id, webhook.account);
        return webhook;
      });
}

std::vector<DeliveryRecord> claim_deliveries(Sql& sql, const Key& key, Id webhook, std::string_view url,
                                             std::int64_t limit, Instant now) {
  std::vector<DeliveryRecord> claimed = sql.all(
      fmt::format(
          "UPDATE deliveries SET due_at = $4, attempts = attempts + 1, sealed_url = $5 "
          "WHERE due_at <= $3 AND id IN "
          "(SELECT id FROM deliveries WHERE webhook_id = $1 AND due_at <= $3 ORDER BY due_at LIMIT $2) "
          "RETURNING {}",
          delivery_columns),
      {webhook, limit, now, now + delivery_claim_length, Bytes{key.seal(url, webhook)}},
      delivery_reader(key));
  std::ranges::sort(claimed, {}, &DeliveryRecord::id);
  return claimed;
}

void record_delivery_attempt(Sql& sql, const DeliveryRecord& delivery) {
  sql.execute(
      "UPDATE deliveries SET due_at = $3, last_status = $4, last_error = $5, delivered_at = $6 "
      "WHERE id = $1 AND attempts = $2",
      {delivery.id, delivery.attempts, delivery.due_at, delivery.last_status, delivery.last_error,
       delivery.delivered_at});
}

std::vector<DeliveryRecord> list_deliveries(Sql& sql, Id account, const Key& key,
                                            const DeliveryFilter& filter, Id below, std::int64_t limit) {
  return sql.all(
      fmt::format("SELECT {} FROM deliveries WHERE {} = $1 AND {} AND id < $2 ORDER BY id DESC LIMIT $3",
                  delivery_columns, filter.webhook ? "webhook_id" : "account_id",
                  filter.status ? condition_for(*filter.status) : "TRUE"),
      {filter.webhook.value_or(account), below, limit}, delivery_reader(key));
}

std::optional<DeliveryRecord> find_delivery(Sql& sql, Id account, const Key& key, Id delivery) {
  return sql.one(fmt::format("SELECT {} FROM deliveries WHERE account_id = $1 AND id = $2", delivery_columns),
                 {account, delivery}, delivery_reader(key));
}

void make_delivery_due(Sql& sql, Id delivery, Instant now) {
  sql.execute(R"(UPDATE deliveries SET due_at = $2
                 WHERE id = $1 AND delivered_at IS NULL AND (due_at IS NULL OR due_at > $3))",
              {delivery, now, now + delivery_claim_length});
}

std::int64_t make_failed_deliveries_due(Sql& sql, Id account, Id webhook, std::int64_t limit, Instant now) {
  return sql.execute(fmt::format(R"(
      UPDATE deliveries SET due_at = $4 WHERE id IN
      (SELECT id FROM deliveries WHERE account_id = $1 AND webhook_id = $2 AND {} ORDER BY id LIMIT $3))",
                                 condition_for(DeliveryStatus::failed)),
                     {account, webhook, limit, now});
}

std::int64_t count_pending_deliveries(Sql& sql) {
  return sql.scalar("SELECT COUNT(*) FROM deliveries WHERE due_at IS NOT NULL").value_or(0);
}

bool has_deliveries_before(Sql& sql, Instant cutoff) {
  return sql.scalar<Instant>("SELECT created_at FROM deliveries ORDER BY id LIMIT 1").value_or(never) <
         cutoff;
}

void erase_some_deliveries_before(Sql& sql, Instant cutoff) {
  sql.execute(
      "DELETE FROM deliveries WHERE created_at < $1 AND id IN (SELECT id FROM deliveries ORDER BY id LIMIT "
      "$2)",
      {cutoff, deliveries_erased_at_once});
}

}  // namespace otium::store
