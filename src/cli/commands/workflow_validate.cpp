#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/display.h"
#include "cli/documents.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

std::string describe_cost_per_item(const Json& summary) {
  if (summary["est_cost_p50_usd"].is_null()) return "unpriced";
  return fmt::format("{} p50, {} p95; {} for 10,000 items", as_dollars(summary["est_cost_p50_usd"]),
                     as_dollars(summary["est_cost_p95_usd"]), as_dollars(summary["cost_per_10k_usd"]));
}

std::string describe_item_duration(const Json& summary) {
  std::string text = fmt::format("{} p50, {} p95", as_duration(summary["p50_duration_seconds"]),
                                 as_duration(summary["p95_duration_seconds"]));
  if (summary["p95_execution_seconds"] == summary["p95_duration_seconds"]) return text;
  return fmt::format("{}; {} p95 without parks", text, as_duration(summary["p95_execution_seconds"]));
}

std::string describe_basis(const Json& basis) {
  return basis.text() == "guessed" ? "guessed token counts; give each step an `estimate` for better"
                                   : as_text(basis);
}

void print_plan(const Json& report, const plan::Catalog& catalog) {
  print("");
  print_table(report["plan"]["nodes"], {{"STEP", "key"},
                                        {"KIND", "kind"},
                                        {"SCOPE", "scope"},
                                        {"PRODUCT", "product"},
                                        {"AFTER", "upstream", as_words},
                                        {"P50", "p50_seconds", as_duration},
                                        {"P95", "p95_seconds", as_duration},
                                        {"COST P50", "est_cost_p50_usd", format_cost},
                                        {"COST P95", "est_cost_p95_usd", format_cost}});
  print("");
  print_fields(report["summary"], {{"critical path", "critical_path", as_words},
                                   {"duration", "", describe_item_duration},
                                   {"cost per item", "", describe_cost_per_item},
                                   {"basis", "estimate_basis", describe_basis}});
  if (catalog.has_example_prices) note("These are example prices; --config FILE uses yours.");
}

void print_verdict(const Document& document, const Json& report, bool passed) {
  const Json::Array& findings = report["diagnostics"].elements();
  const auto errors =
      std::ranges::count_if(findings, [](const Json& one) { return one["severity"].text() == "error"; });
  const std::string tally = as_counts(Json::object(
      {{errors == 1 ? "error" : "errors", errors},
       {std::ssize(findings) - errors == 1 ? "warning" : "warnings", std::ssize(findings) - errors}}));
  put(Stream::out, passed ? "ok" : "failed", passed ? Colour::green : Colour::red);
  if (!passed) {
    print(fmt::format(" {}: {}", document.path, tally));
    return;
  }
  const Json& summary = report["summary"];
  const Json& cost = summary["est_cost_p50_usd"];
  print(fmt::format(" {}: {}, {}, {} {} an item{}", document.path, report["name"].text(),
                    counted(count_in(summary["nodes"]), "step"),
                    cost.is_null() ? "unpriced, about" : fmt::format("about {} and", as_dollars(cost)),
                    as_duration(summary["p50_duration_seconds"]), tally.empty() ? "" : "; " + tally));
}

bool validate_one(const Document& document, const plan::Catalog& catalog, const Arguments& arguments) {
  const Json report =
      compiler::report(compiler::compile(document.text, &catalog), catalog, arguments.has("--plan"));
  const bool compiled = report["ok"].is_true();
  const bool passed = compiled && (!arguments.has("--strict") || report["diagnostics"].elements().empty());
  if (show_json(arguments, report)) return passed;

  print_findings(report["diagnostics"], document);
  if (arguments.has("--mermaid")) {
    if (compiled) print(trim(report["mermaid"].text()));
    return passed;
  }
  print_verdict(document, report, passed);
  if (compiled && arguments.has("--plan")) print_plan(report, catalog);
  return passed;
}

Result<> validate_workflows(const Arguments& arguments) {
  if (arguments.has("--plan") && arguments.has("--mermaid"))
    return wrong_call("give --plan or --mermaid, not both");
  const plan::Catalog catalog = TRY(catalog_for(arguments));
  bool passed = true;
  for (const Document& document : TRY(find_documents(arguments.all("FILE"), DocumentKind::workflow))) {
    passed = validate_one(document, catalog, arguments) && passed;
  }
  if (!passed) return already_reported();
  return {};
}

}  // namespace

Command workflow_validate_command() {
  return {"validate",
          "Check workflows for mistakes, offline",
          {argument("FILE", "A workflow, or a folder of them", Parameter::Count::some),
           flag("--strict", "Fail on warnings too"), flag("--plan", "Show each step's duration and cost"),
           flag("--mermaid", "Print the graph as a Mermaid diagram"), catalog_option, json_flag},
          validate_workflows};
}

}  // namespace otium::cli
