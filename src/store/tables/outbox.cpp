#include "store/tables/outbox.h"

#include <algorithm>

namespace otium::store {

Outbox::Outbox(Sql& sql, Id account)
    : sql_(sql),
      account_(account),
      subscriptions_(sql.all(
          "SELECT id, events FROM webhooks WHERE account_id = $1 AND enabled = 1", {account},
          [](Row& row) { return Subscription{row.next<Id>(), " " + row.next<std::string>() + " "}; })) {}

bool Outbox::Subscription::has(std::string_view type) const {
  return events.contains(" " + std::string(type) + " ");
}

bool Outbox::is_wanted(std::string_view type) const {
  return std::ranges::any_of(subscriptions_, [&](const Subscription& one) { return one.has(type); });
}

void Outbox::queue(std::string_view type, const Json& data, Instant now) {
  for (const Subscription& subscription : subscriptions_) {
    if (!subscription.has(type)) continue;
    sql_.execute(R"(INSERT INTO deliveries (account_id, webhook_id, type, data, created_at, due_at)
                    VALUES ($1, $2, $3, $4, $5, $5))",
                 {account_, subscription.webhook, type, data.dump(), now});
  }
}

}  // namespace otium::store
