#include "cli/quote/dry_run.h"

#include <algorithm>

#include <fmt/format.h>

#include "cli/display.h"
#include "cli/price_summary.h"
#include "cli/shortcuts.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

std::string describe_evidence(const Json& estimate) {
  const std::string_view basis = estimate["estimate_basis"].text();
  if (basis == "declared") return "the steps' own estimates; nothing is measured yet (see --pilot)";
  if (basis == "guessed") return "guesses at the answers; nothing is measured yet (see --pilot)";
  if (basis != "measured") return "";
  Json::Array unmeasured;
  for (const Json& node : estimate["nodes"].elements()) {
    if (count_in(node["calls"]) > 0 && node["estimate_basis"].text() != "measured")
      unmeasured.push_back(node["node_key"]);
  }
  return fmt::format("measured on the answers to {}{}", counted(count_in(estimate["measured_items"]), "item"),
                     unmeasured.empty() ? "" : "; there are none yet for " + as_words(unmeasured));
}

void print_estimate(const Json& estimate, std::int64_t calls_at_once) {
  print_table(estimate["nodes"], {{"STEP", "node_key"},
                                  {"CALLS", "calls", as_count},
                                  {"TOKENS IN", "input_tokens", as_count},
                                  {"TOKENS OUT", "output_tokens", as_count},
                                  {"COST P50", "est_cost_p50_usd", format_cost},
                                  {"COST P95", "est_cost_p95_usd", format_cost}});
  if (!estimate["nodes"].is_null()) print("");
  const double one_item = estimate["p50_duration_seconds"].real().value_or(0);
  std::string duration = fmt::format("{} an item ({} at p95)", as_duration(one_item),
                                     as_duration(estimate["p95_duration_seconds"]));
  if (!estimate["est_duration_seconds"].is_null()) {
    duration = fmt::format("{} in all, at the speed measured with up to {} at once",
                           as_duration(estimate["est_duration_seconds"]),
                           counted(count_in(estimate["measured_calls_at_once"]), "call"));
  } else if (const std::optional<double> calls = estimate["call_seconds"].real()) {
    duration += fmt::format("; in all {} with {} at once, {} with one",
                            as_duration(std::max(one_item, *calls / static_cast<double>(calls_at_once))),
                            counted(calls_at_once, "call"), as_duration(std::max(one_item, *calls)));
  }
  const std::int64_t invalid = count_in(estimate["invalid_inputs"]);
  const std::string items =
      as_count(estimate["runs"]) +
      (invalid > 0 ? fmt::format(", of which {} would fail as invalid", format_count(invalid)) : "");
  const std::string cost = estimate["est_cost_p50_usd"].is_null()
                               ? "unpriced"
                               : fmt::format("{} ({} at p95{})", as_dollars(estimate["est_cost_p50_usd"]),
                                             as_dollars(estimate["est_cost_p95_usd"]),
                                             estimate["example_prices"].is_true() ? "; example prices" : "");
  const std::int64_t carried = count_in(estimate["carried_steps"]);
  const std::string saving = counted(carried, "step") + " from earlier runs, free and not counted above";
  print_fields(
      Json::object({{"items", items},
                    {"cost", cost},
                    {"prices", fmt::to_string(fmt::join(format_hosted_prices(estimate["prices"]), "; "))},
                    {"duration", duration},
                    {"saving", carried > 0 ? saving : ""},
                    {"basis", describe_evidence(estimate)}}),
      {{"items", "items"},
       {"cost", "cost"},
       {"prices", "prices"},
       {"duration", "duration"},
       {"carried over", "saving"},
       {"basis", "basis"}});
}

}  // namespace

Result<> report_dry_run(const Arguments& arguments, Json estimate, std::int64_t calls_at_once) {
  if (!show_json(arguments, estimate.set("dry_run", true))) {
    print_estimate(estimate, calls_at_once);
    for (const std::string& sentence : describe_likely_savings(estimate)) print(sentence);
    note(fmt::format("This was a dry run: nothing was spent{}.",
                     arguments.has("--pilot") ? " but on the pilot" : ""));
  }
  if (count_in(estimate["invalid_inputs"]) > 0) return already_reported();
  return {};
}

}  // namespace otium::cli
