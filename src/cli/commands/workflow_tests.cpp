#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "base/log.h"
#include "cli/commands/commands.h"
#include "cli/commands/snapshots.h"
#include "cli/display.h"
#include "cli/documents.h"
#include "cli/file.h"
#include "cli/terminal.h"
#include "testing/prompt.h"
#include "testing/workflow_tests.h"

namespace otium::cli {
namespace {

// The first of the stem's YAML and JSON files that exists, or else the usual one.
std::string document_at(const std::string& stem) {
  for (const char* extension : {".yaml", ".yml", ".json"}) {
    if (is_file(stem + extension)) return stem + extension;
  }
  return stem + ".yaml";
}

// The test files that the arguments name. A workflow's path stands for the test file beside it.
Result<std::vector<Document>> find_suites(const Arguments& arguments) {
  std::vector<std::string> paths;
  std::set<std::string> seen;
  for (std::string path : arguments.all("PATH")) {
    if (is_file(path) && tested_stem(path).empty())
      path = document_at(path.substr(0, path.rfind('.')) + ".test");
    if (seen.insert(path).second) paths.push_back(path);
  }
  if (paths.empty()) paths.emplace_back(".");
  return find_documents(paths, DocumentKind::tests);
}

Result<Document> workflow_under_test(const Document& tests) {
  const auto show_findings = [&](const Error& error) {
    print_findings(error.details["diagnostics"], tests);
    return error;
  };
  const std::string named = TRY(testing::tested_workflow(tests.text).transform_error(show_findings));
  if (named.empty()) return read_document(document_at(tested_stem(tests.path)));
  return read_document((std::filesystem::path(tests.path).parent_path() / named).lexically_normal());
}

void print_steps(const testing::ObservedRun& run) {
  for (const testing::ObservedStep& step : run.steps) {
    const StepResult& result = step.result;
    print(fmt::format("    {}: {} ({}), {}", step.key, name_of(result.status), name_of(result.reason),
                      counted(step.attempts, "attempt")));
    if (!step.requests.empty())
      put(Stream::out, indented(testing::prompt_transcript(step), "      > "), Colour::dim);
    if (!result.output.is_null()) put(Stream::out, indented(as_text(result.output), "      < "));
  }
}

void print_case(const testing::CaseReport& report, bool with_steps) {
  put(Stream::out, report.passed() ? "  ok   " : "  FAIL ", report.passed() ? Colour::green : Colour::red);
  print(report.name);
  for (const std::string& failure : report.failures) put(Stream::out, indented(failure, "       "));
  if (!with_steps) return;
  for (const testing::ObservedRun& run : report.items) print_steps(run);
  if (report.run) print_steps(*report.run);
}

class TestSession {
 public:
  TestSession(const Arguments& arguments, plan::Catalog catalog)
      : arguments_(arguments), catalog_(std::move(catalog)) {}

  void run_suite(const Document& tests) {
    if (const Result<> outcome = try_suite(tests); !outcome) {
      ++broken_suites_;
      put(Stream::err, "error: ", Colour::red);
      note(fmt::format("{}: {}", tests.path, outcome.error().message));
    }
  }

  Result<> finish() const {
    std::string summary = fmt::format("\n{} passed, {} failed", passed_, failed_);
    if (broken_suites_ > 0) summary += fmt::format(", {} could not run", counted(broken_suites_, "file"));
    if (arguments_.has("--update")) summary += fmt::format("; {} updated", counted(updated_, "snapshot"));
    TRY(show_line(arguments_, Json::object({{"passed", passed_}, {"failed", failed_}, {"cases", cases_}}),
                  summary));
    if (failed_ > 0 || broken_suites_ > 0) return already_reported();
    if (passed_ > 0) return {};
    return fail(Fault::not_found, "no_cases",
                fmt::format("no case's name contains \"{}\"", arguments_.text("--run")));
  }

 private:
  Result<> try_suite(const Document& tests) {
    const Document workflow = TRY(workflow_under_test(tests));
    Result<std::vector<testing::CaseReport>> cases =
        testing::run_workflow_tests(workflow.text, tests.text, arguments_.text("--run"), catalog_);
    if (!cases) {
      const bool blames_tests = cases.error().code == "invalid_tests";
      print_findings(cases.error().details["diagnostics"], blames_tests ? tests : workflow);
      return Failure(cases.error());
    }
    if (!arguments_.has("--json") && !cases->empty()) {
      put(Stream::out, tests.path + "\n", Colour::bold);
    }
    for (testing::CaseReport& report : *cases) {
      TRY(apply_snapshots(tests, report));
      record(tests, report);
    }
    return {};
  }

  Result<> apply_snapshots(const Document& tests, testing::CaseReport& test_case) {
    if (!arguments_.has("--snapshots") && !arguments_.has("--update")) return {};
    const std::string folder = snapshot_folder(tests.path, test_case.name);
    std::vector<std::string> differences;
    if (!snapshot_folders_.insert(folder).second) {
      differences = {fmt::format("another case keeps its snapshots in {}; rename one", folder)};
    } else if (arguments_.has("--update")) {
      updated_ += TRY(update_snapshots(folder, test_case));
    } else {
      differences = TRY(compare_snapshots(folder, test_case));
    }
    test_case.failures.insert(test_case.failures.end(), differences.begin(), differences.end());
    return {};
  }

  void record(const Document& tests, const testing::CaseReport& report) {
    ++(report.passed() ? passed_ : failed_);
    if (arguments_.has("--json")) {
      cases_.push_back(testing::describe_case(report).set("file", tests.path));
    } else {
      print_case(report, arguments_.has("--verbose"));
    }
  }

  const Arguments& arguments_;
  plan::Catalog catalog_;
  Json::Array cases_;  // for --json
  std::set<std::string> snapshot_folders_;
  std::int64_t passed_ = 0;
  std::int64_t failed_ = 0;
  std::int64_t broken_suites_ = 0;
  std::int64_t updated_ = 0;
};

Result<> test_workflows(const Arguments& arguments) {
  log::set_level(log::Level::error);
  TestSession session(arguments, TRY(catalog_for(arguments)));
  for (const Document& tests : TRY(find_suites(arguments))) session.run_suite(tests);
  return session.finish();
}

}  // namespace

Command workflow_test_command() {
  return {
      "test",
      "Run test files on scripted answers, offline",
      {argument("PATH", "A test file, its workflow, or a folder (default: this one)", Parameter::Count::any),
       option("--run", "TEXT", "Only the cases whose names contain TEXT"),
       flag("--snapshots", "Compare each prompt with __snapshots__/SUITE/CASE/KEY.txt"),
       flag("--update", "Write those snapshots"), flag("--verbose", "Show each step's prompt and output"),
       catalog_option, json_flag},
      test_workflows};
}

}  // namespace otium::cli
