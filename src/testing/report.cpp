#include "testing/report.h"

#include <algorithm>
#include <utility>

#include "testing/prompt.h"

namespace otium::testing {
namespace {

Json describe_observed_run(const ObservedRun& run) {
  Json::Array nodes;
  for (const ObservedStep& step : run.steps) {
    nodes.push_back(Json::object({{"key", step.key},
                                  {"status", name_of(step.result.status)},
                                  {"reason", name_of(step.result.reason)},
                                  {"attempts", step.attempts},
                                  {"prompt", step.requests.empty() ? Json() : prompt_transcript(step)},
                                  {"output", step.result.output}}));
  }
  return Json::object({{"custom_id", run.custom_id},
                       {"status", name_of(run.status)},
                       {"outcome", name_of(run.outcome)},
                       {"nodes", std::move(nodes)}});
}

}  // namespace

Json describe_case(const CaseReport& report) {
  Json described = Json::object({{"name", report.name},
                                 {"pass", report.passed()},
                                 {"failures", Json::Array(report.failures.begin(), report.failures.end())}});
  described.set("run", report.run ? describe_observed_run(*report.run) : Json());
  Json::Array items;
  for (const ObservedRun& run : report.items) items.push_back(describe_observed_run(run));
  if (!items.empty()) described.set("items", std::move(items));
  return described;
}

Json describe_cases(const std::vector<CaseReport>& cases) {
  const auto passed = std::ranges::count_if(cases, &CaseReport::passed);
  Json::Array described;
  for (const CaseReport& report : cases) described.push_back(describe_case(report));
  Json answer = Json::object({{"passed", passed}, {"failed", std::ssize(cases) - passed}});
  answer.set("cases", std::move(described));
  return answer;
}

}  // namespace otium::testing
