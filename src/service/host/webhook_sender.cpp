#include "service/host/webhook_sender.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "http/signature.h"
#include "store/tables/endpoints.h"

namespace otium::service {
namespace {

constexpr Duration outbox_poll_interval = 250ms;
constexpr Duration delivery_timeout = 10s;
static_assert(delivery_timeout < store::delivery_claim_length);
constexpr Duration longest_backoff = 8h;
constexpr std::int64_t max_delivery_attempts = 24;  // about three days
constexpr std::int64_t max_deliveries_in_flight = 512;
constexpr std::int64_t max_in_flight_of_one_account = 64;
constexpr std::int64_t max_in_flight_to_one_webhook = 16;
constexpr int status_gone = 410;

http::Call event_call(const Context& context, const store::Destination& destination,
                      const store::DeliveryRecord& delivery) {
  const std::string id = context.vault.ids().encode(IdKind::event, delivery.id);
  const Json event = Json::object({{"id", id},
                                   {"object", "event"},
                                   {"type", delivery.type},
                                   {"created_at", unix_seconds(delivery.created_at)},
                                   {"data", parse_json(delivery.data).value_or(Json())}});
  http::Call call = http::signed_call(destination.url, destination.secret, id, event.dump(), context.now());
  call.timeout = delivery_timeout;
  call.discards_reply_body = true;
  return call;
}

void apply_reply(store::DeliveryRecord& delivery, const http::Reply& reply, Instant now) {
  const bool answered = reply.trouble == http::Reply::Trouble::none;
  delivery.last_status = answered ? std::optional(reply.status) : std::nullopt;
  delivery.last_error.reset();
  delivery.due_at.reset();
  if (reply.succeeded()) {
    delivery.delivered_at = now;
    return;
  }
  delivery.last_error =
      answered ? fmt::format("the endpoint answered {}", reply.status) : excerpt(reply.cause);
  const std::optional<Duration> backoff = webhook_backoff(delivery.attempts);
  if (backoff && delivery.last_status != status_gone) {
    delivery.due_at = now + std::clamp(reply.retry_after, *backoff, longest_backoff);
  }
}

}  // namespace

std::optional<Duration> webhook_backoff(std::int64_t attempts) {
  if (attempts >= max_delivery_attempts) return std::nullopt;
  return std::min<Duration>(500ms * (std::int64_t{1} << attempts), longest_backoff);
}

std::int64_t room_for_deliveries(const DeliveriesInFlight& in_flight) {
  const std::int64_t free = max_deliveries_in_flight - in_flight.in_all;
  const std::int64_t account_share = std::min(max_in_flight_of_one_account, free / 4);
  const std::int64_t room =
      std::min(max_in_flight_to_one_webhook - in_flight.to_webhook, account_share - in_flight.of_account);
  // Past the share, an idle webhook still gets one, so that it does not wait for its account's hung ones.
  const bool gets_one = in_flight.to_webhook == 0 && in_flight.of_account < free;
  return std::max<std::int64_t>(room, gets_one ? 1 : 0);
}

WebhookSender::WebhookSender(const Context& context)
    : context_(context),
      multiplexer_(context.config.egress_allow),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

WebhookSender::~WebhookSender() {
  thread_.request_stop();
  multiplexer_.interrupt();
}

// A failure of the store loses nothing: the claims on the deliveries run out, and they are sent again.
void WebhookSender::run(const std::stop_token& stop) {
  bool failing = false;
  while (!stop.stop_requested()) {
    const Result<> started = start_due();
    const Result<> recorded = record(multiplexer_.wait(outbox_poll_interval));
    const Result<>& outcome = started ? recorded : started;
    if (!outcome && !failing) log::error("webhooks cannot be sent", {{"cause", outcome.error().message}});
    failing = !outcome;
  }
  if (const Result<> released = release_claims(); !released) {
    log::warn("webhooks in flight wait for their claims to run out", {{"cause", released.error().message}});
  }
}

DeliveriesInFlight WebhookSender::in_flight_for(const store::WaitingWebhook& webhook) const {
  DeliveriesInFlight counts{.in_all = std::ssize(in_flight_)};
  for (const auto& [ticket, delivery] : in_flight_) {
    if (delivery.webhook == webhook.id) ++counts.to_webhook;
    if (delivery.account == webhook.account) ++counts.of_account;
  }
  return counts;
}

Result<> WebhookSender::start_due() {
  const auto waiting = TRY(context_.database.read(
      [&](store::Sql& sql) { return store::find_webhooks_with_due_deliveries(sql, context_.now()); }));
  Result<> outcome;
  for (const store::WaitingWebhook& webhook : waiting) {
    const std::int64_t room = room_for_deliveries(in_flight_for(webhook));
    const Result<> started = room > 0 ? start_due_of(webhook, room) : Result<>();
    if (started) continue;
    // A damaged webhook stops only itself. Any other failure is the store's, and would meet the rest too.
    if (started.error().code != store::store_damaged) return started;
    outcome = started;
  }
  return outcome;
}

Result<> WebhookSender::start_due_of(const store::WaitingWebhook& webhook, std::int64_t room) {
  store::Destination destination;
  std::vector<store::DeliveryRecord> claimed;
  TRY(context_.database.write([&](store::Sql& sql) {
    sql.lock("webhooks", webhook.account);
    const Key& key = context_.vault.account_key(sql, webhook.account);
    const auto found = store::find_webhook(sql, webhook.account, key, webhook.id);
    if (!found) return;
    destination = found->destination;
    const Instant now = context_.now();
    claimed = store::claim_deliveries(sql, key, webhook.id, destination.url, room, now);
  }));
  for (store::DeliveryRecord& delivery : claimed) {
    multiplexer_.start(++last_ticket_, event_call(context_, destination, delivery));
    in_flight_.emplace(last_ticket_, std::move(delivery));
  }
  return {};
}

Result<> WebhookSender::record(const std::vector<http::Multiplexer::Finished>& finished) {
  if (finished.empty()) return {};
  std::vector<store::DeliveryRecord> deliveries;
  for (const auto& [ticket, reply] : finished) {
    apply_reply(deliveries.emplace_back(std::move(in_flight_.extract(ticket).mapped())), reply,
                context_.now());
  }
  return context_.database.write([&](store::Sql& sql) {
    for (const store::DeliveryRecord& delivery : deliveries) {
      store::record_delivery_attempt(sql, delivery);
      if (delivery.last_status == status_gone) store::disable_webhook(sql, delivery.webhook);
    }
  });
}

Result<> WebhookSender::release_claims() {
  if (in_flight_.empty()) return {};
  return context_.database.write([&](store::Sql& sql) {
    for (auto& [ticket, delivery] : in_flight_) {
      delivery.due_at = context_.now();
      store::record_delivery_attempt(sql, delivery);
    }
  });
}

}  // namespace otium::service
