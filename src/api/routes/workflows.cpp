#include "service/admin/workflows.h"

#include <functional>
#include <utility>

#include <fmt/core.h>

#include "api/guards.h"
#include "api/lists.h"
#include "api/routes.h"
#include "base/text.h"
#include "base/yaml.h"
#include "service/admin/assets.h"
#include "testing/workflow_tests.h"

namespace otium::api {
namespace {

constexpr std::size_t max_document_bytes = yaml::Limits{}.max_bytes;
constexpr std::int64_t most_workflows_listed = 1000;

// Room for a document and its tests, each escaped as a JSON string.
constexpr RouteOptions document_body{.max_body_bytes = 6 * max_document_bytes,
                                     .too_large = "A workflow or test document can be at most 1 MiB.",
                                     .workload = Workload::heavy};
constexpr RouteOptions test_body{.max_body_bytes = document_body.max_body_bytes,
                                 .too_large = document_body.too_large,
                                 .workload = Workload::workflow_test};

Json describe_workflow_version(const store::WorkflowRecord& workflow) {
  return Json::object({{"id", fmt::format("{}@{}", workflow.name, workflow.version)},
                       {"name", workflow.name},
                       {"version", workflow.version},
                       {"digest", workflow.digest},
                       {"status", workflow.retired ? "retired" : "published"},
                       {"description", workflow.description},
                       {"published_at", rfc3339(workflow.published_at)}});
}

Json describe_workflow(const service::Workflow& workflow) {
  const store::WorkflowRecord& newest = workflow.newest;
  return Json::object({{"id", newest.name},
                       {"name", newest.name},
                       {"description", newest.description},
                       {"latest_version", newest.version},
                       {"version_in_use", workflow.version_in_use},
                       {"status", newest.retired ? "retired" : "published"},
                       {"versions", newest.version},
                       {"updated_at", rfc3339(newest.published_at)}});
}

// Only a hint, so a bundle that cannot be read does not fail the request.
Json describe_missing_assets(const Request& request, const plan::Plan* plan) {
  if (plan == nullptr) return Json::array();
  const auto missing = service::find_missing_assets(request.context, request.account, *plan);
  return missing ? Json::Array(missing->begin(), missing->end()) : Json::Array();
}

Json describe_publication(const service::PublishedWorkflow& published, const Request& request) {
  return Json::object(
      {{"ok", true},
       {"created", published.created},
       {"version", describe_workflow_version(published.version)},
       {"diagnostics", describe_each(published.findings, std::mem_fn(&compiler::Finding::to_json))},
       {"missing_assets", describe_missing_assets(request, published.plan.get())}});
}

Json describe_stored_workflow(const service::StoredWorkflow& workflow, const Request& request) {
  const compiler::Compilation compilation = compiler::load_published(workflow.document);
  const Json report = compiler::report(compilation, request.context.config.catalog, true);
  Json described = describe_workflow_version(workflow.record);
  described.set("document", workflow.document);
  for (const std::string_view part : {"summary", "mermaid", "plan"}) described.set(part, report[part]);
  described.set("missing_assets", describe_missing_assets(request, compilation.plan.get()));
  return described;
}

Result<std::string> within_document_limit(std::string document) {
  if (document.size() <= max_document_bytes) return document;
  return fail(Fault::too_large, "request_too_large", std::string(document_body.too_large));
}

// The body is either the document itself or {"document": text}. A workflow has no key `document`, so one that
// is written as JSON cannot be mistaken for the second form.
Result<std::string> posted_document(const Request& request) {
  const Result<Json> wrapper = request.json();
  const bool wrapped = wrapper && wrapper->find("document") != nullptr;
  return (wrapped ? required_text(*wrapper, "document") : request.body).and_then(within_document_limit);
}

// Moves the findings of a rejected document to the top level of the reply, where an accepted one has them
// too.
Handler with_findings(Handler handler) {
  return [handler = std::move(handler)](const Request& request) -> Result<Response> {
    Result<Response> response = handler(request);
    if (response || response.error().fault != Fault::unprocessable) return response;
    Json report = std::exchange(response.error().details, {});
    return error_response(response.error(), std::move(report));
  };
}

Result<Response> validate_workflow(const Request& request) {
  const std::string document = TRY(posted_document(request));
  const bool with_plan = TRY(request.flag("plan"));
  const auto compilation = TRY(service::validate_workflow(request.context, document));
  return respond(compiler::report(compilation, request.context.config.catalog, with_plan));
}

Result<Response> publish_workflow(const Request& request) {
  const std::string document = TRY(posted_document(request));
  const bool dry_run = TRY(request.flag("dry_run"));
  const std::optional<std::int64_t> expected = TRY(expected_version(request));
  const auto published =
      TRY(service::publish_workflow(request.context, request.account, document, dry_run, expected));
  return respond(describe_publication(published, request), published.created ? 201 : 200);
}

Result<Response> test_workflow(const Request& request) {
  const Json body = TRY(request.json());
  const std::string document = TRY(required_text(body, "document").and_then(within_document_limit));
  const std::string tests = TRY(required_text(body, "tests").and_then(within_document_limit));
  const std::string filter = TRY(optional_text(body, "run")).value_or("");
  const auto cases =
      TRY(testing::run_workflow_tests(document, tests, filter, request.context.config.catalog));
  return respond(testing::describe_cases(cases));
}

Result<Response> list_workflows(const Request& request) {
  service::Page page;
  page.limit = TRY(request.number("limit", most_workflows_listed, 1, most_workflows_listed));
  const auto workflows = TRY(
      service::list_workflows(request.context, request.account, request.query("after").value_or(""), page));
  return respond(describe_list(workflows, describe_workflow));
}

Result<Response> list_workflow_versions(const Request& request) {
  service::Page page;
  page.limit = TRY(request.number("limit", most_workflows_listed, 1, most_workflows_listed));
  if (const std::optional<std::string_view> after = request.query("after")) {
    page.after = parse_integer(after->substr(after->find('@') + 1));
    if (!page.after)
      return fail(Fault::invalid, "invalid_parameter", "`after` must be NAME@VERSION.", "after");
  }
  const auto versions =
      TRY(service::list_workflow_versions(request.context, request.account, request.path("name"), page));
  return respond(describe_list(versions, describe_workflow_version));
}

Result<Response> get_workflow_version(const Request& request) {
  const std::optional<std::int64_t> version = TRY(request.version());
  const auto workflow =
      TRY(service::get_workflow(request.context, request.account, request.path("name"), version));
  return respond(describe_stored_workflow(workflow, request));
}

Handler set_workflow_retired(bool retired) {
  return [retired](const Request& request) -> Result<Response> {
    const std::int64_t version = TRY(request.exact_version());
    const auto changed = TRY(service::set_workflow_retired(request.context, request.account,
                                                           request.path("name"), version, retired));
    return respond(describe_workflow_version(changed));
  };
}

}  // namespace

void add_workflow_routes(Router& router) {
  router.add("POST", "/v1/workflows", with_findings(publish_workflow), document_body);
  router.add("POST", "/v1/workflows/validate", with_findings(validate_workflow), document_body);
  router.add("POST", "/v1/workflows/test", with_findings(test_workflow), test_body);
  router.add("GET", "/v1/workflows", list_workflows);
  router.add("GET", "/v1/workflows/{name}", list_workflow_versions);
  router.add("GET", "/v1/workflows/{name}/{version}", get_workflow_version);
  router.add("DELETE", "/v1/workflows/{name}/{version}", set_workflow_retired(true));
  router.add("POST", "/v1/workflows/{name}/{version}/restore", set_workflow_retired(false));
}

}  // namespace otium::api
