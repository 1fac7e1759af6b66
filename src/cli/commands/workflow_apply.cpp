#include <map>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/display.h"
#include "cli/documents.h"
#include "cli/server.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

// Decides whether documents may be published. The server validates each, since it knows the products, and
// then --strict, --max-critical-path and the rule that no two share a name are applied here.
class DocumentChecker {
 public:
  DocumentChecker(Server& server, bool strict, std::optional<Duration> longest_path)
      : server_(server), strict_(strict), longest_path_(longest_path) {}

  // Prints why a document does not pass.
  Result<bool> passes(const Document& document) {
    const Json report = TRY(validate(document));
    print_findings(report["diagnostics"], document);
    if (!report["ok"].is_true()) return false;
    const std::string reason = reason_to_refuse(document, report);
    if (!reason.empty()) note(fmt::format("{}: {}", document.path, reason));
    return reason.empty();
  }

 private:
  Result<Json> validate(const Document& document) {
    // Text that is not UTF-8 cannot be sent in JSON, so the local compiler makes the report about it.
    if (find_invalid_utf8(document.text)) {
      return compiler::report(compiler::compile(document.text, nullptr), plan::example_catalog(), false);
    }
    Result<Json> report = server_.post("/workflows/validate", Json::object({{"document", document.text}}));
    if (!report && report.error().details["diagnostics"].is_array()) return report.error().details;
    return report;
  }

  std::string reason_to_refuse(const Document& document, const Json& report) {
    const auto [first, is_new] = paths_by_name_.emplace(report["name"].text(), document.path);
    if (!is_new) return fmt::format("{} is named {} too", first->second, first->first);
    if (strict_ && !report["diagnostics"].elements().empty()) return "--strict allows no warnings";
    const Duration p95 = from_seconds(report["summary"]["p95_duration_seconds"].real().value_or(0));
    if (!longest_path_ || p95 <= *longest_path_) return {};
    return fmt::format("the critical path ({}) takes {} at p95, and --max-critical-path is {}",
                       as_words(report["summary"]["critical_path"]), format_duration(p95),
                       format_duration(*longest_path_));
  }

  Server& server_;
  bool strict_;
  std::optional<Duration> longest_path_;
  std::map<std::string, std::string> paths_by_name_;
};

std::string describe_publication(const Json& answer, const Document& document, bool dry_run) {
  const Json& version = answer["version"];
  const std::string_view change = dry_run ? "would publish" : "published";
  return fmt::format("{} {}@{} ({}{})",
                     answer["created"].is_true() ? change : "unchanged:", version["name"].text(),
                     version["version"].digits(), document.path,
                     version["status"].text() == "retired" ? "; it is retired" : "");
}

Result<> apply_workflows(const Arguments& arguments) {
  const std::optional<Duration> longest_path = parse_duration(arguments.text("--max-critical-path"));
  if (arguments.has("--max-critical-path") && !longest_path) {
    return wrong_call("--max-critical-path must be a duration, such as 90s, 4h or 2d");
  }
  const std::vector<Document> documents =
      TRY(find_documents(arguments.all("--file"), DocumentKind::workflow));
  Server server(arguments);
  DocumentChecker checker(server, arguments.has("--strict"), longest_path);
  std::int64_t refused = 0;
  for (const Document& document : documents) refused += TRY(checker.passes(document)) ? 0 : 1;
  if (refused > 0) {
    return fail(Fault::unprocessable, "invalid_workflow",
                fmt::format("{} of {} did not pass, so nothing was published", refused,
                            counted(std::ssize(documents), "workflow")));
  }

  const bool dry_run = arguments.has("--dry-run");
  Json::Array answers;
  for (const Document& document : documents) {
    Json answer = TRY(server.post(dry_run ? "/workflows?dry_run=true" : "/workflows",
                                  Json::object({{"document", document.text}})));
    if (!arguments.has("--json")) print(describe_publication(answer, document, dry_run));
    answers.push_back(std::move(answer.set("file", document.path)));
  }
  show_json(arguments, Json::object({{"dry_run", dry_run}, {"workflows", std::move(answers)}}));
  return {};
}

}  // namespace

Command workflow_apply_command() {
  return {"apply",
          "Publish the workflows that have changed",
          {{"--file", "PATH", "A workflow, or a folder of them", Parameter::Count::some, 'f'},
           flag("--dry-run", "Say what would change, and publish nothing"),
           flag("--strict", "Refuse a workflow with warnings"),
           option("--max-critical-path", "DURATION",
                  "Refuse a workflow whose p95 duration is longer, such as 4h"),
           json_flag},
          apply_workflows,
          "Every workflow is checked before any is published. In a folder, test files, asset bundles and\n"
          "configuration are passed over. Nothing is ever deleted."};
}

}  // namespace otium::cli
