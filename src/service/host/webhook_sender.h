#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "http/multiplexer.h"
#include "service/context.h"
#include "store/tables/deliveries.h"

namespace otium::service {

// How long to wait after a delivery's `attempts`-th failure; nullopt when it is given up.
std::optional<Duration> webhook_backoff(std::int64_t attempts);

// The deliveries that one sender has in flight.
struct DeliveriesInFlight {
  std::int64_t to_webhook = 0;
  std::int64_t of_account = 0;  // the webhook's account
  std::int64_t in_all = 0;
};

// How many more may start to the webhook. An account's share shrinks as the sender fills, so that accounts
// whose receivers hang leave room for the others.
std::int64_t room_for_deliveries(const DeliveriesInFlight& in_flight);

// Empties the outbox, on a thread of its own, from when it is constructed. Each event arrives at least once.
// Any number of senders may share a store.
class WebhookSender {
 public:
  explicit WebhookSender(const Context& context);
  ~WebhookSender();

 private:
  void run(const std::stop_token& stop);
  DeliveriesInFlight in_flight_for(const store::WaitingWebhook& webhook) const;
  Result<> start_due();
  Result<> start_due_of(const store::WaitingWebhook& webhook, std::int64_t room);
  Result<> record(const std::vector<http::Multiplexer::Finished>& finished);
  Result<> release_claims();  // on stopping, so that another sender need not wait for them to run out

  const Context& context_;
  http::Multiplexer multiplexer_;
  std::map<http::Multiplexer::Ticket, store::DeliveryRecord> in_flight_;
  http::Multiplexer::Ticket last_ticket_ = 0;
  std::jthread thread_;
};

}  // namespace otium::service
