#include "cli/run_set_report.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/display.h"
#include "cli/price_summary.h"
#include "cli/rejections.h"
#include "cli/shortcuts.h"
#include "cli/terminal.h"
#include "wire/prices.h"
#include "wire/run_set.h"

namespace otium::cli {
namespace {

std::string_view meaning_of_hold(std::string_view reason) {
  static const std::map<std::string_view, std::string_view> meanings{
      {"balance", "the balance does not cover them; they start when it does"},
      {"spend_limit", "the month's limit does not cover them; they start when it does"},
      {"gathering", "waiting for enough work to start a machine"},
      {"provider_batch", "waiting for the provider's batch"},
      {"price", "waiting for a lower price"}};
  const auto found = meanings.find(reason);
  return found == meanings.end() ? "" : found->second;
}

void add_failures(std::vector<FailureGroup>& groups, FailureGroup group) {
  if (group.runs == 0 || group.reason == name_of(Reason::invalid_input)) return;
  const auto place = std::ranges::upper_bound(groups, group.runs, std::greater<>(), &FailureGroup::runs);
  groups.insert(place, std::move(group));
}

Money compute_overspend(Money cost, std::optional<Money> max_cost) {
  return std::max(cost - max_cost.value_or(cost), Money{});
}

// "3 succeeded, 1 failed"
std::string describe_counts(const RunSetReport& report) {
  std::vector<std::string> parts;
  for (const auto& [status, runs] : report.counts) {
    if (runs > 0) parts.push_back(fmt::format("{} {}", format_count(runs), name_of(status)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string format_direct_calls(const store::ProviderBatchTotals& totals) {
  std::string calls = counted(totals.direct_calls, "call") + " sent directly at the full price";
  if (totals.extra_cost == Money{}) return calls;
  return fmt::format("{}, {} more than in a batch", calls, format_dollars(totals.extra_cost));
}

}  // namespace

std::string HoldGroup::text() const {
  std::string text = fmt::format("{} held", counted(runs, "run"));
  if (!step.empty()) text += " at " + step;
  text += fmt::format(" ({})", reason);
  const std::string_view cause = detail.empty() ? meaning_of_hold(reason) : detail;
  if (!cause.empty()) text += fmt::format(": {}", cause);
  if (!latest_start.empty()) text += "; starts by " + latest_start;
  return text;
}

std::string FailureGroup::text() const {
  return fmt::format("{} at {}: {}", format_count(runs), step, reason);
}

std::int64_t RunSetReport::with(core::RunStatus wanted) const {
  const auto found = counts.find(wanted);
  return found == counts.end() ? 0 : found->second;
}

std::int64_t RunSetReport::ended() const {
  std::int64_t sum = 0;
  for (const auto& [each, runs] : counts) sum += has_ended(each) ? runs : 0;
  return sum;
}

RunSetReport report_on(const service::RunSetView& run_set) {
  const service::SetProgress& progress = run_set.progress;
  const std::vector<plan::Step>& steps = run_set.plan->steps;
  const plan::PriceList& prices = run_set.row.prices;
  const store::Purchases bought = progress.bought();
  RunSetReport report{
      .status = run_set.row.status,
      .total = run_set.row.total,
      .cost = bought.cost,
      .is_unpriced = prices.find_unpriced(steps) != nullptr,
      .prices = wire::serialize_plan_prices(*run_set.plan, prices),
      .tokens = bought.usage,
      .answers = bought.attempts,
      .reused = progress.savings().reused,
      .saved = progress.savings().saved,
      .overspent = compute_overspend(bought.cost, run_set.row.max_cost),
      .added_output_limit = run_set.row.added_output_limit,
      .provider_batches = run_set.provider_batches,
      .hit_cost_limit = run_set.row.outcome == core::Outcome::cost_limit,
      .has_unsuccessful_set_run = run_set.set_run && run_set.set_run->first != core::RunStatus::succeeded,
      .error = run_set.error};
  for (const auto& [status, runs] : progress.runs.runs) report.counts[status.first] += runs;
  for (const service::Hold& hold : progress.holds) {
    report.holds.push_back({.step = hold.step ? steps[*hold.step].key : "",
                            .reason = hold.reason,
                            .detail = hold.detail,
                            .latest_start = hold.latest_start ? as_time(rfc3339(*hold.latest_start)) : "",
                            .runs = hold.runs});
  }
  for (std::size_t step = 0; step < steps.size(); ++step) {
    if (const auto& shortcut = progress.steps[step].shortcut)
      report.shortcuts.emplace_back(steps[step].key,
                                    wire::describe_shortcut(*shortcut, prices.find_unpriced(steps[step])));
  }
  for (const service::StepProgress& step : progress.steps) {
    for (const store::StepCount& count : step.settled) {
      if (count.status != StepStatus::failed) continue;
      add_failures(report.failures, {steps[count.step].key, std::string(name_of(count.reason)), count.runs});
      if (steps[count.step].leaves_out_failures)
        add_failures(report.left_out,
                     {steps[count.step].key, std::string(name_of(count.reason)), count.elements});
    }
  }
  return report;
}

RunSetReport report_on(const Json& run_set) {
  RunSetReport report{
      .status = core::parse_run_status(run_set["status"].text()).value_or(core::RunStatus::failed),
      .total = count_in(run_set["total"]),
      .cost = money_in(run_set["cost_usd"]),
      .is_unpriced = run_set["cost_usd"].is_null(),
      .prices = run_set["prices"],
      .reused = count_in(run_set["reused"]),
      .saved = money_in(run_set["saved_usd"]),
      .overspent = run_set["max_cost_usd"].is_null()
                       ? Money{}
                       : compute_overspend(money_in(run_set["cost_usd"]), money_in(run_set["max_cost_usd"])),
      .added_output_limit = count_in(run_set["added_output_limit"]),
      .provider_batches = {.direct_calls = count_in(run_set["provider_batch_direct_calls"]),
                           .extra_cost = money_in(run_set["provider_batch_extra_cost_usd"])},
      .hit_cost_limit = run_set["outcome"].text() == name_of(core::Outcome::cost_limit),
      .has_unsuccessful_set_run =
          !run_set["set_run"].is_null() && run_set["set_run"]["status"].text() != "succeeded",
      .error = as_error(run_set["error"])};
  for (const auto& [name, runs] : run_set["counts"].members()) {
    if (const auto status = core::parse_run_status(name)) report.counts[*status] = count_in(runs);
  }
  for (const Json& warning : run_set["warnings"].elements())
    report.warnings.push_back(as_text(warning["message"]));
  for (const Json& hold : run_set["holds"].elements()) report.holds.push_back(read_hold(hold));
  for (const Json& node : run_set["nodes"].elements()) {
    report.answers += count_in(node["attempts"]);
    if (!node["shortcut"].is_null()) report.shortcuts.emplace_back(node["node_key"].text(), node["shortcut"]);
    report.tokens.input_tokens += count_in(node["input_tokens"]);
    report.tokens.cached_tokens += count_in(node["cached_tokens"]);
    report.tokens.output_tokens += count_in(node["output_tokens"]);
    for (const Json& group : node["reasons"].elements()) {
      if (group["status"].text() != "failed") continue;
      add_failures(report.failures,
                   {as_text(node["node_key"]), as_text(group["reason"]), count_in(group["runs"])});
    }
    for (const Json& group : node["left_out"].elements()) {
      add_failures(report.left_out,
                   {as_text(node["node_key"]), as_text(group["reason"]), count_in(group["elements"])});
    }
  }
  return report;
}

void leave_out_earlier_purchases(RunSetReport& report, const RunSetReport& before) {
  report.cost -= before.cost;
  report.answers -= before.answers;
  report.tokens.input_tokens -= before.tokens.input_tokens;
  report.tokens.cached_tokens -= before.tokens.cached_tokens;
  report.tokens.output_tokens -= before.tokens.output_tokens;
  report.provider_batches.direct_calls -= before.provider_batches.direct_calls;
  report.provider_batches.extra_cost -= before.provider_batches.extra_cost;
  report.reused += before.answers;
  report.saved += before.cost;
}

HoldGroup read_hold(const Json& hold) {
  return {.step = as_text(hold["node_key"]),
          .reason = as_text(hold["reason"]),
          .detail = as_text(hold["detail"]),
          .latest_start = as_time(hold["latest_start"]),
          .runs = count_in(hold["runs"])};
}

std::vector<std::string> describe_holds(const RunSetReport& report) {
  std::vector<std::string> sentences;
  std::ranges::transform(report.holds, std::back_inserter(sentences), &HoldGroup::text);
  if (const std::int64_t parked = report.with(core::RunStatus::parked); parked > 0) {
    sentences.push_back(
        fmt::format("{} parked, waiting for an answer to an external step", counted(parked, "run")));
  }
  if (!report.error.empty()) sentences.push_back("cannot go on: " + report.error);
  return sentences;
}

std::string describe_left_out(const FailureGroup& group) {
  return fmt::format("{} of {}: {}", counted(group.runs, "element"), group.step, group.reason);
}

std::string format_savings(const Json& saved, std::int64_t reused_count) {
  return fmt::format("{}by reusing {}", saved.is_null() ? "" : as_dollars(saved) + ", ",
                     counted(reused_count, "answer"));
}

std::string describe_tokens(const core::Usage& tokens) {
  const std::int64_t cached_percent =
      100 * tokens.cached_tokens / std::max<std::int64_t>(tokens.input_tokens, 1);
  return fmt::format("{} in ({}% cached), {} out", format_count(tokens.input_tokens), cached_percent,
                     format_count(tokens.output_tokens));
}

void print_summary_line(std::string_view label, std::string_view text) {
  put(Stream::err, fmt::format("  {:<9} ", label), Colour::dim);
  note(text);
}

void print_summary(const RunSetReport& report, const FailureExample& example, const Json& rejections) {
  constexpr std::size_t commonest = 5;
  put(Stream::err, fmt::format("{}: {}\n", counted(report.total, "item"), describe_counts(report)),
      report.failed() == 0 ? Colour::green : Colour::red);

  std::vector<FailureGroup> failures = report.failures;
  failures.resize(std::min(failures.size(), commonest));
  for (const FailureGroup& group : failures) {
    const std::string instance = example ? on_one_line(excerpt(example(group))) : "";
    print_summary_line("failed", group.text() + (instance.empty() ? "" : "; for example " + instance));
    if (group.reason == name_of(Reason::invalid_output)) print_rejections(rejections, group.step);
  }
  for (const FailureGroup& group : report.left_out) print_summary_line("left out", describe_left_out(group));
  print_summary_line("tokens", describe_tokens(report.tokens));
  const bool is_example_cost = !report.is_unpriced && has_example_prices(report.prices);
  print_summary_line("cost", format_cost(report.serialize_cost(report.cost)) +
                                 (is_example_cost ? " at example prices" : ""));
  for (const std::string& line : format_hosted_prices(report.prices)) print_summary_line("prices", line);
  if (report.added_output_limit > 0) {
    print_summary_line(
        "limit",
        fmt::format(
            "requests without max_tokens were limited to at most {} output tokens, to bound their cost",
            format_count(report.added_output_limit)));
  }
  if (report.overspent > Money{}) {
    print_summary_line("warning", fmt::format("the cost limit was exceeded by {}, because the backend billed "
                                              "more tokens than the requests allowed",
                                              format_dollars(report.overspent)));
  }
  if (report.provider_batches.direct_calls > 0)
    print_summary_line("direct", format_direct_calls(report.provider_batches));
  for (const std::string& warning : report.warnings) print_summary_line("warning", warning);
  if (report.reused > 0)
    print_summary_line("saved", format_savings(report.serialize_cost(report.saved), report.reused));
  for (const auto& [step, shortcut] : report.shortcuts) {
    print_summary_line("shortcut", describe_shortcut(step, shortcut));
    if (const std::string rare = describe_rare_labels(step, shortcut); !rare.empty())
      print_summary_line("warning", rare);
  }
  if (report.earlier_cost > Money{})
    print_summary_line("earlier", format_dollars(report.earlier_cost) + " was spent by earlier commands");
}

}  // namespace otium::cli
