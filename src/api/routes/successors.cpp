#include <algorithm>

#include "api/guards.h"
#include "api/routes.h"
#include "service/submit/continuation.h"
#include "service/submit/rerun.h"
#include "wire/values.h"

namespace otium::api {
namespace {

Json describe_successor(const service::Successor& successor, const PublicIds& ids) {
  Json answer = Json::object({{"run_set_id", wire::id_or_null(ids, IdKind::run_set, successor.run_set)},
                              {"source_run_set_id", ids.encode(IdKind::run_set, successor.source)},
                              {"existing", successor.existing},
                              {"held_runs", successor.held_runs}});
  for (const auto& [name, value] : successor.report.members()) answer.set(name, value);
  if (successor.reservation) answer.set("reservation_usd", successor.reservation->to_json());
  return answer;
}

// `start` is the use case for a run set or for a run, as `kind` says.
Result<Response> continue_from(const Request& request, IdKind kind, decltype(service::continue_run)& start) {
  const Id id = TRY(request.id(kind));
  const Json body = TRY(request.json());
  TRY(allow_only(body, {"completion_window", "max_cost_usd", "dry_run"}));
  service::ContinueRequest asked;
  asked.completion_window = TRY(optional_text(body, "completion_window")).value_or("");
  asked.max_cost = TRY(optional_dollars(body, "max_cost_usd"));
  asked.dry_run = TRY(optional_flag(body, "dry_run")).value_or(false);
  Json answer = describe_successor(TRY(start(request.context, request.account, id, asked)), request.ids());
  return respond(asked.dry_run ? answer.set("dry_run", true) : answer);
}

Result<Response> continue_run_set(const Request& request) {
  return continue_from(request, IdKind::run_set, service::continue_run_set);
}

Result<Response> continue_run(const Request& request) {
  return continue_from(request, IdKind::run, service::continue_run);
}

Result<service::RerunRequest> rerun_request(const Json& body) {
  TRY(allow_only(body,
                 {"version", "from", "dry_run", "completion_window", "max_cost_usd", "new", "expected"}));
  service::RerunRequest rerun{.version = body["version"].integer()};
  if (!rerun.version && !body["version"].is_null()) {
    return fail(Fault::invalid, "invalid_parameter", "`version` must be a version's number.", "version");
  }
  const Json& from = body["from"];
  if (!from.is_null() && !(from.is_array() && std::ranges::all_of(from.elements(), &Json::is_string))) {
    return fail(Fault::invalid, "invalid_parameter", "`from` must be a list of step keys.", "from");
  }
  for (const Json& key : from.elements()) rerun.from.emplace_back(key.text());
  rerun.completion_window = TRY(optional_text(body, "completion_window")).value_or("");
  rerun.max_cost = TRY(optional_dollars(body, "max_cost_usd"));
  rerun.is_new = TRY(optional_flag(body, "new")).value_or(false);
  rerun.dry_run = TRY(optional_flag(body, "dry_run")).value_or(false);
  rerun.expected = TRY(expected_versions(body));
  return rerun;
}

Result<Response> rerun_run_set(const Request& request) {
  const Id set = TRY(request.id(IdKind::run_set));
  const Json body = TRY(request.json());
  const service::RerunRequest rerun = TRY(rerun_request(body));
  const service::Successor successor =
      TRY(service::rerun_run_set(request.context, request.account, set, rerun));
  return respond(describe_successor(successor, request.ids()).set("dry_run", rerun.dry_run));
}

}  // namespace

void add_successor_routes(Router& router) {
  router.add("POST", "/v1/run-sets/{id}/continue", continue_run_set, heavy_route);
  router.add("POST", "/v1/run-sets/{id}/rerun", rerun_run_set, heavy_route);
  router.add("POST", "/v1/runs/{id}/continue", continue_run, heavy_route);
}

}  // namespace otium::api
