#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/admin/guards.h"
#include "service/context.h"
#include "service/paging.h"
#include "store/tables/deliveries.h"
#include "store/tables/endpoints.h"

namespace otium::service {

// An absent member stays as it is.
struct WebhookSettings {
  std::optional<std::string> url;
  std::optional<std::vector<std::string>>
      events;  // empty for the default: the events of batches and run sets
  std::optional<std::string> description;
  std::optional<bool> enabled;
  bool new_secret = false;
};

Result<store::WebhookRecord> create_webhook(const Context& context, Id account, WebhookSettings settings,
                                            const std::optional<IdempotencyKey>& once);
Result<store::WebhookRecord> update_webhook(const Context& context, Id account, Id webhook,
                                            const WebhookSettings& settings,
                                            const Precondition<store::WebhookRecord>& precondition = {});
Result<store::WebhookRecord> get_webhook(const Context& context, Id account, Id webhook);
Result<std::vector<store::WebhookRecord>> list_webhooks(const Context& context, Id account);
Result<> delete_webhook(const Context& context, Id account, Id webhook);

// Newest first.
Result<Listing<store::DeliveryRecord>> list_deliveries(const Context& context, Id account,
                                                       const store::DeliveryFilter& filter, const Page& page);

// Has a delivery that failed, or that waits for its next attempt, sent now to the webhook's present URL. One
// that has arrived stays as it is. Refuses while the webhook is disabled.
Result<store::DeliveryRecord> resend_delivery(const Context& context, Id account, Id delivery);

// The same for a webhook's failed deliveries, the oldest 10,000 at a time. Gives their number.
Result<std::int64_t> resend_failed_deliveries(const Context& context, Id account, Id webhook);

// Deletes, in one short transaction, some deliveries that are too old for the log. True when there may be
// more.
Result<bool> sweep_deliveries(const Context& context);

}  // namespace otium::service
