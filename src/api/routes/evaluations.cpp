#include "api/routes.h"
#include "service/measure/evaluation.h"
#include "service/refusals.h"
#include "wire/run_set.h"

namespace otium::api {
namespace {

constexpr std::size_t most_run_sets_compared = 8;
constexpr std::size_t most_questions = 64;

Result<std::vector<Id>> compared_run_sets(const Request& request, const Json& listed) {
  if (listed.elements().empty() || listed.elements().size() > most_run_sets_compared)
    return fail(Fault::invalid, "invalid_parameter", "`run_sets` must be a list of 1 to 8 ids.", "run_sets");
  std::vector<Id> run_sets;
  for (const Json& id : listed.elements()) {
    const std::optional<Id> run_set = request.ids().decode(IdKind::run_set, id.text());
    if (!run_set) return service::no_such(IdKind::run_set);
    run_sets.push_back(*run_set);
  }
  return run_sets;
}

Result<std::vector<eval::Question>> requested_questions(const Json& body) {
  std::vector<eval::Question> questions;
  for (const auto& [path, column] : body["expect"].members())
    questions.push_back({path, std::string(column.text())});
  for (const Json& path : body["score"].elements()) questions.push_back({std::string(path.text())});
  const bool has_forms = (body["expect"].is_null() || body["expect"].is_object()) &&
                         (body["score"].is_null() || body["score"].is_array());
  if (has_forms && !questions.empty() && questions.size() <= most_questions) return questions;
  return fail(
      Fault::invalid, "invalid_parameter",
      R"(Say what to measure, with "expect": {"STEP": "COLUMN"} or "score": ["STEP"], at most 64 in all.)",
      "expect");
}

Result<Response> create_evaluation(const Request& request) {
  const Json body = TRY(request.json());
  TRY(allow_only(body, {"run_sets", "expect", "score"}));
  const std::vector<Id> run_sets = TRY(compared_run_sets(request, body["run_sets"]));
  const std::vector<eval::Question> questions = TRY(requested_questions(body));
  eval::Report report =
      TRY(service::evaluate_run_sets(request.context, request.account, run_sets, questions));
  for (std::size_t index = 0; index < run_sets.size(); ++index) {
    const service::RunSetView set =
        TRY(service::get_run_set(request.context, request.account, run_sets[index]));
    for (std::size_t step = 0; step < set.plan->steps.size(); ++step) {
      if (const auto& shortcut = set.progress.steps[step].shortcut)
        report.variants[index].shortcuts.emplace_back(
            set.plan->steps[step].key,
            wire::describe_shortcut(*shortcut, set.row.prices.find_unpriced(set.plan->steps[step])));
    }
  }
  return respond(eval::to_json(report));
}

}  // namespace

void add_evaluation_routes(Router& router) {
  router.add("POST", "/v1/evaluations", create_evaluation, heavy_route);
}

}  // namespace otium::api
