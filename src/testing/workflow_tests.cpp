#include "testing/workflow_tests.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/yaml.h"
#include "compiler/compiler.h"
#include "config/field.h"
#include "testing/compare.h"

namespace otium::testing {
namespace {

Failure refuse_tested_file(std::string code, std::string_view subject, const compiler::Findings& findings) {
  const auto errors = std::ranges::count(findings, compiler::Severity::error, &compiler::Finding::severity);
  const auto first = std::ranges::find(findings, compiler::Severity::error, &compiler::Finding::severity);
  Json::Array diagnostics;
  for (const compiler::Finding& finding : findings) diagnostics.push_back(finding.to_json());
  return Failure(Error{.fault = Fault::unprocessable,
                       .code = std::move(code),
                       .message = fmt::format("The {} has {} error{}. Line {}: {}", subject, errors,
                                              errors == 1 ? "" : "s", first->line, first->message),
                       .details = Json::object({{"diagnostics", std::move(diagnostics)}})});
}

CaseReport report_on_case(const Case& test, std::vector<ObservedRun> runs) {
  CaseReport report{.name = test.name, .failures = compare(test, runs)};
  for (ObservedRun& run : runs) {
    if (test.is_whole_set && !run.is_set_run) {
      report.items.push_back(std::move(run));
    } else {
      report.run = std::move(run);
    }
  }
  return report;
}

}  // namespace

Result<std::vector<CaseReport>> run_workflow_tests(std::string_view document, std::string_view tests,
                                                   std::string_view filter, const plan::Catalog& catalog) {
  const compiler::Compilation compilation = compiler::compile(document, &catalog);
  if (!compilation.plan) return refuse_tested_file("invalid_workflow", "workflow", compilation.findings);
  const auto suite = read_suite(tests, *compilation.plan);
  if (!suite) return refuse_tested_file("invalid_tests", "test file", suite.error());

  CaseRunner runner{.document = document, .plan = *compilation.plan, .catalog = catalog, .suite = *suite};
  std::vector<CaseReport> reports;
  for (const Case& test : suite->cases) {
    if (!test.name.contains(filter)) continue;
    reports.push_back(report_on_case(test, TRY(runner.run(test))));
  }
  return reports;
}

Result<std::string> tested_workflow(std::string_view tests) {
  compiler::Findings findings;
  const yaml::Document document = yaml::parse(tests);
  std::string name = config::Field::root(document, findings)["workflow"].text().value_or("");
  if (!findings.empty()) return refuse_tested_file("invalid_tests", "test file", findings);
  return name;
}

}  // namespace otium::testing
