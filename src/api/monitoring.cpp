#include "api/monitoring.h"

#include "api/openapi.h"
#include "store/tables/counts.h"
#include "store/tables/deliveries.h"

namespace otium::api {
namespace {

void write_engine_metrics(std::string& text, const engine::Statistics& engine) {
  using enum MetricType;
  write_metric(text, counter, "calls_total", "Calls sent to model servers and tools.", engine.calls);
  write_metric(text, counter, "answers_total", "Calls that were answered.", engine.answers);
  write_metric(text, counter, "setbacks_total", "Calls that failed before an answer.", engine.setbacks);
  write_metric(text, counter, "commits_total", "Group commits of the engine.", engine.commits);
  write_metric(text, counter, "failed_commits_total", "Group commits that failed.", engine.failed_commits);
  write_metric(text, gauge, "calls_in_flight", "Calls waiting for an answer.", engine.calls_in_flight);
  write_metric(text, gauge, "resident_runs", "Runs in this replica's memory.", engine.resident_runs);
}

Response metrics_response(const service::Instance& instance, const RequestMetrics& requests) {
  std::string text;
  write_metric(text, MetricType::gauge, "ready", "1 while work can be stored.", instance.health() ? 1 : 0);
  write_engine_metrics(text, instance.statistics());
  // Left out while the store is down, since that is when the other figures matter most.
  if (const auto pending = instance.context().database.read(store::count_pending_deliveries)) {
    write_metric(text, MetricType::gauge, "webhook_deliveries_pending", "Events not delivered yet.",
                 *pending);
  }
  if (const auto savings = instance.context().database.read(store::read_all_savings)) {
    write_metric(text, MetricType::counter, "answers_reused_total",
                 "Answers taken from the store, by all replicas.", savings->reused);
    write_metric(text, MetricType::counter, "saved_usd_total", "What they would have cost.", savings->saved);
  }
  requests.write(text);
  return {.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}, .body = std::move(text)};
}

Result<Response> readiness(const service::Instance& instance) {
  if (const Result<> health = instance.health(); !health) {
    return fail(Fault::unavailable, "not_ready", health.error().message);
  }
  return respond(Json::object({{"status", "ready"}}));
}

}  // namespace

void add_monitoring_routes(Router& router, const service::Instance& instance,
                           const RequestMetrics& requests) {
  const RouteOptions open{.access = Access::anyone};
  const RouteOptions probe{.access = Access::anyone, .workload = Workload::probe};
  router.add(
      "GET", "/healthz", [](const Request&) { return respond(Json::object({{"status", "ok"}})); }, probe);
  router.add("GET", "/readyz", [&instance](const Request&) { return readiness(instance); }, probe);
  router.add(
      "GET", "/metrics",
      [&instance, &requests](const Request&) { return metrics_response(instance, requests); }, probe);
  router.add(
      "GET", "/openapi.json", [&router](const Request&) { return respond(describe_api(router)); }, open);
}

}  // namespace otium::api
