#include "service/views/runs.h"

#include <utility>

#include "api/lists.h"
#include "api/routes.h"
#include "base/text.h"
#include "http/message.h"
#include "service/views/attempts.h"
#include "service/views/run_orders.h"
#include "wire/run.h"
#include "wire/values.h"

namespace otium::api {
namespace {

// An attempt's id is its run's, a colon, and its place in the run's journal.
std::string attempt_id_prefix(const PublicIds& ids, Id run) { return ids.encode(IdKind::run, run) + ':'; }

Json describe_attempt(service::AttemptView view, const PublicIds& ids) {
  using wire::text_or_null;
  const core::Entry& entry = *view.entry;
  const core::Attempt& attempt = entry.attempt.value();
  const Json identity =
      Json::object({{"product", text_or_null(attempt.product)}, {"model", text_or_null(attempt.model)}});
  Json described = Json::object(
      {{"id", attempt_id_prefix(ids, entry.run) + std::to_string(entry.sequence)},
       {"attempt", attempt.number},
       {"element", entry.task.is_element() ? Json(entry.task.element) : Json()},
       {"policy_step", view.is_fallback     ? "fallback"
                       : attempt.number > 1 ? "retry"
                                            : "first"},
       {"status", entry.status == StepStatus::succeeded ? "succeeded" : "failed"},
       {"terminal_reason", name_of(entry.reason)},
       {"halved", entry.status == StepStatus::skipped && entry.reason == Reason::context_overflow},
       {"detail", text_or_null(entry.detail)},
       {"identity", identity},

       {"verdicts", entry.verdicts.elements()},
       {"input_tokens", attempt.usage.input_tokens},
       {"cached_tokens", attempt.usage.cached_tokens},
       {"output_tokens", attempt.usage.output_tokens},
       {"usage_estimated", attempt.usage.estimated},
       {"cost_usd", plan::serialize_cost(attempt.cost, view.is_unpriced)},
       {"started_at", rfc3339(attempt.ready_at)},
       {"leased_at", rfc3339(attempt.sent_at)},
       {"execution_seconds", seconds(entry.at - attempt.sent_at)},
       {"from_run_id",
        entry.inherited_from == 0 ? Json() : Json(ids.encode(IdKind::run, entry.inherited_from))}});
  described.set("output", std::move(view.output))
      .set("response", std::move(view.response))
      .set("prompt", std::move(view.prompt));
  return described;
}

Json describe_parked_step(const service::ParkedStep& step, const PublicIds& ids) {
  const std::string run_id = ids.encode(IdKind::run, step.run);
  return Json::object({{"id", run_id + ':' + step.key},
                       {"run_id", run_id},
                       {"run_set_id", ids.encode(IdKind::run_set, step.run_set)},
                       {"custom_id", step.custom_id},
                       {"workflow", step.workflow},
                       {"node_key", step.key},
                       {"request", step.question.request},
                       {"output_schema", step.question.output_schema},
                       {"parked_at", rfc3339(step.question.parked_at)},
                       {"timeout_at", rfc3339(step.question.timeout_at)}});
}

Result<Response> get_run(const Request& request) {
  const Id run = TRY(request.id(IdKind::run));
  const auto found = TRY(service::get_run(request.context, request.account, run));
  return respond(wire::describe_run(found, request.ids()));
}

Result<service::AttemptPage> attempt_page(const Request& request, Id run) {
  service::AttemptPage page;
  if (request.query("limit")) page.limit = TRY(request.number("limit", 0, 1, 1000));
  if (const std::optional<std::string_view> after = request.query("after")) {
    const std::string prefix = attempt_id_prefix(request.ids(), run);
    if (after->starts_with(prefix)) page.after = parse_integer(after->substr(prefix.size()));
    if (!page.after)
      return fail(Fault::invalid, "invalid_parameter", "`after` must be the id of an entry of this list.",
                  "after");
  }
  return page;
}

Result<Response> list_attempts(const Request& request) {
  const Id run = TRY(request.id(IdKind::run));
  const service::AttemptPage page = TRY(attempt_page(request, run));
  auto step = TRY(service::list_attempts(request.context, request.account, run, request.path("key"), page));
  Json head = Json::object({{"run_id", request.ids().encode(IdKind::run, run)},
                            {"node_key", step.key},
                            {"status", name_of(step.status)},
                            {"cost_usd", plan::serialize_cost(step.cost, step.is_unpriced)},
                            {"has_more", step.has_more}});
  Response response =
      stream_list(std::move(head), "attempts", [next = std::move(step.next), &ids = request.ids()] {
        Json::Array rows;
        if (std::optional<service::AttemptView> attempt = next())
          rows.push_back(describe_attempt(*std::move(attempt), ids));
        return rows;
      });
  response.stream_state_bytes = static_cast<std::int64_t>(step.footprint);
  return response;
}

Result<Response> list_parked(const Request& request) {
  const std::int64_t limit = TRY(request.number("limit", 20, 1, 1000));
  const auto parked =
      TRY(service::list_parked(request.context, request.account, request.query("after"), limit));
  return respond(describe_list(parked, describe_parked_step, request.ids()));
}

Result<Response> cancel_run(const Request& request) {
  const Id run = TRY(request.id(IdKind::run));
  const auto cancelled = TRY(service::cancel_run(request.context, request.account, run));
  return respond(wire::describe_run(cancelled, request.ids()));
}

Result<Response> resume_step(const Request& request) {
  const Id run = TRY(request.id(IdKind::run));
  Json body = TRY(request.json());
  Json* output = body.find("output");
  if (output == nullptr) return fail(Fault::invalid, "missing_parameter", "`output` is required.", "output");
  const Result<service::RunView> resumed =
      service::resume_step(request.context, request.account, run, request.path("key"), std::move(*output));
  // `verdicts` is both inside `error` and next to it, where a rejected workflow has its findings.
  if (!resumed) return error_response(resumed.error(), resumed.error().details);
  return respond(wire::describe_run(*resumed, request.ids()));
}

}  // namespace

void add_run_routes(Router& router) {
  router.add("GET", "/v1/runs/{id}", get_run);
  router.add("GET", "/v1/runs/{id}/nodes/{key}/attempts", list_attempts);
  router.add("POST", "/v1/runs/{id}/nodes/{key}/resume", resume_step,
             {.max_body_bytes = http::max_answer_bytes, .too_large = "An answer can be at most 16 MiB."});
  router.add("POST", "/v1/runs/{id}/cancel", cancel_run);

  router.add("GET", "/v1/parked", list_parked);
}

}  // namespace otium::api
