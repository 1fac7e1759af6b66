#include "service/admin/webhooks.h"

#include <algorithm>
#include <array>

#include "api/guards.h"
#include "api/lists.h"
#include "api/routes.h"
#include "wire/values.h"

namespace otium::api {
namespace {

Json describe_webhook(const store::WebhookRecord& webhook, const PublicIds& ids) {
  return Json::object({{"id", ids.encode(IdKind::webhook, webhook.id)},
                       {"url", webhook.destination.url},
                       {"events", Json::Array(webhook.events.begin(), webhook.events.end())},
                       {"description", webhook.description},
                       {"enabled", webhook.enabled},
                       {"created_at", rfc3339(webhook.created_at)}});
}

Json webhook_reply(const store::WebhookRecord& webhook, const PublicIds& ids) {
  return Json::object({{"endpoint", describe_webhook(webhook, ids)}});
}

// A secret is shown only in the reply to the request that made it.
Json webhook_reply_with_secret(const store::WebhookRecord& webhook, const PublicIds& ids) {
  return webhook_reply(webhook, ids).set("secret", webhook.destination.secret);
}

// In the order of the enum.
constexpr std::array<std::string_view, 3> delivery_statuses{"pending", "delivered", "failed"};

Result<store::DeliveryStatus> parse_delivery_status(std::string_view name) {
  const auto* found = std::ranges::find(delivery_statuses, name);
  if (found != delivery_statuses.end())
    return static_cast<store::DeliveryStatus>(found - delivery_statuses.begin());
  return fail(Fault::invalid, "invalid_parameter", "`status` must be pending, delivered or failed.",
              "status");
}

Json describe_delivery(const store::DeliveryRecord& delivery, const PublicIds& ids) {
  return Json::object({{"id", ids.encode(IdKind::delivery, delivery.id)},
                       {"webhook_id", ids.encode(IdKind::webhook, delivery.webhook)},
                       {"event_id", ids.encode(IdKind::event, delivery.id)},
                       {"type", delivery.type},
                       {"data", parse_json(delivery.data).value_or(Json())},
                       {"url", delivery.url},
                       {"status", delivery_statuses.at(static_cast<std::size_t>(delivery.status()))},
                       {"attempts", delivery.attempts},
                       {"last_status", delivery.last_status},
                       {"last_error", delivery.last_error},
                       {"created_at", rfc3339(delivery.created_at)},
                       {"next_attempt_at", wire::time_or_null(delivery.due_at)},
                       {"delivered_at", wire::time_or_null(delivery.delivered_at)}});
}

Result<service::WebhookSettings> webhook_settings(const Json& body) {
  service::WebhookSettings settings;
  settings.url = TRY(optional_text(body, "url"));
  settings.description = TRY(optional_text(body, "description"));
  settings.enabled = TRY(optional_flag(body, "enabled"));
  const Json& events = body["events"];
  if (events.is_null()) return settings;
  if (!events.is_array() || !std::ranges::all_of(events.elements(), &Json::is_string)) {
    return fail(Fault::invalid, "invalid_parameter", "`events` must be a list of strings.", "events");
  }
  settings.events.emplace();
  for (const Json& event : events.elements()) settings.events->emplace_back(event.text());
  return settings;
}

Result<Response> create_webhook(const Request& request) {
  const Json body = TRY(request.json());
  TRY(allow_only(body, {"url", "events", "description", "enabled"}));
  const service::WebhookSettings settings = TRY(webhook_settings(body));
  const auto created =
      TRY(service::create_webhook(request.context, request.account, settings, idempotency_key(request)));
  return respond(webhook_reply_with_secret(created, request.ids()), 201);
}

Result<Response> list_webhooks(const Request& request) {
  const auto webhooks = TRY(service::list_webhooks(request.context, request.account));
  return respond(Json::object({{"endpoints", describe_each(webhooks, describe_webhook, request.ids())}}));
}

Result<Response> get_webhook(const Request& request) {
  const Id webhook = TRY(request.id(IdKind::webhook));
  const auto found = TRY(service::get_webhook(request.context, request.account, webhook));
  return respond(webhook_reply(found, request.ids()));
}

Result<Response> update_webhook(const Request& request) {
  const Id webhook = TRY(request.id(IdKind::webhook));
  const Json body = TRY(request.json());
  TRY(allow_only(body, {"url", "events", "description", "enabled", "expected"}));
  const service::WebhookSettings settings = TRY(webhook_settings(body));
  const auto is_as_expected = [&](const store::WebhookRecord& found) {
    return check_expected_fields(body, describe_webhook(found, request.ids()));
  };
  const auto updated =
      TRY(service::update_webhook(request.context, request.account, webhook, settings, is_as_expected));
  return respond(webhook_reply(updated, request.ids()));
}

Result<Response> rotate_webhook_secret(const Request& request) {
  const Id webhook = TRY(request.id(IdKind::webhook));
  const auto rotated =
      TRY(service::update_webhook(request.context, request.account, webhook, {.new_secret = true}));
  return respond(webhook_reply_with_secret(rotated, request.ids()));
}

Result<Response> delete_webhook(const Request& request) {
  const Id webhook = TRY(request.id(IdKind::webhook));
  TRY(service::delete_webhook(request.context, request.account, webhook));
  return respond(Json::object({{"id", request.ids().encode(IdKind::webhook, webhook)}, {"deleted", true}}));
}

Result<Response> list_deliveries(const Request& request) {
  store::DeliveryFilter filter;
  if (!request.path_parameters.empty()) filter.webhook = TRY(request.id(IdKind::webhook));
  if (const auto status = request.query("status")) filter.status = TRY(parse_delivery_status(*status));
  const service::Page page = TRY(request.page(IdKind::delivery, 100));
  const auto [deliveries, has_more] =
      TRY(service::list_deliveries(request.context, request.account, filter, page));
  return respond(Json::object(
      {{"deliveries", describe_each(deliveries, describe_delivery, request.ids())}, {"has_more", has_more}}));
}

Result<Response> resend_delivery(const Request& request) {
  const Id delivery = TRY(request.id(IdKind::delivery));
  const auto resent = TRY(service::resend_delivery(request.context, request.account, delivery));
  return respond(describe_delivery(resent, request.ids()));
}

Result<Response> resend_failed_deliveries(const Request& request) {
  const Id webhook = TRY(request.id(IdKind::webhook));
  const std::int64_t resent =
      TRY(service::resend_failed_deliveries(request.context, request.account, webhook));
  return respond(Json::object({{"resent", resent}}));
}

}  // namespace

void add_webhook_routes(Router& router) {
  router.add("POST", "/v1/webhooks", create_webhook);
  router.add("GET", "/v1/webhooks", list_webhooks);
  router.add("GET", "/v1/webhooks/deliveries", list_deliveries);
  router.add("GET", "/v1/webhooks/{id}", get_webhook);
  router.add("PATCH", "/v1/webhooks/{id}", update_webhook);
  router.add("DELETE", "/v1/webhooks/{id}", delete_webhook);
  router.add("POST", "/v1/webhooks/{id}/rotate", rotate_webhook_secret);
  router.add("GET", "/v1/webhooks/{id}/deliveries", list_deliveries);
  router.add("POST", "/v1/webhooks/deliveries/{id}/resend", resend_delivery);
  router.add("POST", "/v1/webhooks/{id}/resend", resend_failed_deliveries);
}

}  // namespace otium::api
