#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/crypto.h"
#include "base/ids.h"
#include "store/sql/sql.h"

// A delivery is one event for one webhook. `Outbox` queues them; these functions serve the sender and the
// log.
namespace otium::store {

enum class DeliveryStatus : std::uint8_t { pending, delivered, failed };

struct DeliveryRecord {
  Id id = 0;
  Id account = 0;
  Id webhook = 0;
  std::string type;
  std::string data;  // JSON
  Instant created_at;
  std::optional<Instant> due_at;  // absent once it is delivered or given up
  std::int64_t attempts = 0;
  std::optional<int> last_status;
  std::optional<std::string> last_error;
  std::optional<Instant> delivered_at;
  std::optional<std::string> url;  // where its last attempt went; the webhook may have moved since

  DeliveryStatus status() const {
    if (delivered_at) return DeliveryStatus::delivered;
    return due_at ? DeliveryStatus::pending : DeliveryStatus::failed;
  }
};

// An enabled webhook that has a delivery due.
struct WaitingWebhook {
  Id id = 0;
  Id account = 0;
};
std::vector<WaitingWebhook> find_webhooks_with_due_deliveries(Sql& sql, Instant now);

inline constexpr Duration delivery_claim_length = 15s;

// Counts an attempt at `url` for each and makes it due again when the claim ends, so that another sender
// takes it only if this one dies.
std::vector<DeliveryRecord> claim_deliveries(Sql& sql, const Key& key, Id webhook, std::string_view url,
                                             std::int64_t limit, Instant now);

// Does nothing when a later attempt has been claimed.
void record_delivery_attempt(Sql& sql, const DeliveryRecord& delivery);

struct DeliveryFilter {
  std::optional<Id> webhook;  // the caller has checked that it is the account's
  std::optional<DeliveryStatus> status;
};

// Newest first.
std::vector<DeliveryRecord> list_deliveries(Sql& sql, Id account, const Key& key,
                                            const DeliveryFilter& filter, Id below, std::int64_t limit);
std::optional<DeliveryRecord> find_delivery(Sql& sql, Id account, const Key& key, Id delivery);

// Makes a delivery due now, unless it has arrived or is due so soon that it may be in flight.
void make_delivery_due(Sql& sql, Id delivery, Instant now);
// Makes the oldest of a webhook's failed deliveries due now, and gives their number.
std::int64_t make_failed_deliveries_due(Sql& sql, Id account, Id webhook, std::int64_t limit, Instant now);

std::int64_t count_pending_deliveries(Sql& sql);

bool has_deliveries_before(Sql& sql, Instant cutoff);
void erase_some_deliveries_before(Sql& sql, Instant cutoff);

}  // namespace otium::store
