#include "cli/exec/explain.h"

#include <algorithm>
#include <limits>
#include <map>

#include <fmt/core.h>

#include "cli/display.h"
#include "cli/terminal.h"
#include "core/advance.h"
#include "core/attempt.h"
#include "core/lists/task_list.h"
#include "core/output.h"

namespace otium::cli {
namespace {

using service::ReplayedItem;

// As far as an item gets with no stored answer.
Result<std::optional<ReplayedItem>> begin_item(const LocalWorkflow& workflow, Spool& spool,
                                               std::string_view id) {
  const tables::ItemSource next = TRY(spool.items());
  while (std::optional<tables::Item> item = TRY(next())) {
    if (item->custom_id != id) continue;
    ReplayedItem begun{
        .terms = {.plan = workflow.plan,
                  .assets = std::make_shared<const expr::Assets>(workflow.assets),
                  .expires_at = never,
                  .shortcut_mode = core::ShortcutMode::off},
        .run = {
            .custom_id = item->custom_id, .input = std::move(item->input), .input_problem = item->problem}};
    begun.run.prepare(begun.terms);
    begun.run.state.reserved = {std::numeric_limits<std::int64_t>::max()};
    core::advance(begun.terms, begun.run, core::Woken{}, begun.terms.submitted_at);
    return begun;
  }
  return std::nullopt;
}

Json describe_try(const ReplayedItem& item, core::TaskId task, const core::Entry* previous) {
  const bool can_render =
      plan::inspect(item.terms.step(task.step), item.run.scope(item.terms, task)).has_value();
  return Json::object(
      {{"element", task.is_element() ? Json(task.element) : Json()},
       {"prompt", can_render ? core::render_request(item.terms, item.run, task, previous) : Json()}});
}

Json describe_answer(Json described, const core::Entry& entry, const plan::PriceList& prices) {
  const core::Attempt& attempt = *entry.attempt;
  described.set("attempt", attempt.number).set("model", attempt.model).set("answer", entry.answer_text());
  described.set("accepted", entry.status == StepStatus::succeeded).set("verdicts", entry.verdicts.elements());
  described.set("input_tokens", attempt.usage.input_tokens).set("output_tokens", attempt.usage.output_tokens);
  return described.set("cost_usd",
                       plan::serialize_cost(attempt.saved, prices.find_unpriced(attempt.product)));
}

Json describe_step(ReplayedItem& item, int step) {
  const core::Run& run = item.run;
  const StepResult& result = run.result(step);
  const bool is_due = std::ranges::all_of(item.terms.step(step).upstream,
                                          [&](int before) { return has_ended(run.result(before).status); });
  if (is_due) core::restore_elements(item.terms, item.run, step);

  Json::Array attempts;
  std::map<core::TaskId, const core::Entry*> latest;
  for (const auto& entry : item.journal) {
    if (entry->task.step != step || !entry->has_answer_or_refusal()) continue;
    attempts.push_back(
        describe_answer(describe_try(item, entry->task, latest[entry->task]), *entry, item.terms.prices));
    latest[entry->task] = entry.get();
  }
  Json::Array unanswered;
  if (is_due && !has_ended(result.status)) {
    const bool has_list = item.terms.step(step).has_elements();
    const int end = has_list ? static_cast<int>(run.progress_of(step).elements.size()) : 0;
    for (core::TaskId task{step, has_list ? 0 : core::TaskId::whole_step}; task.element < end;
         ++task.element) {
      if (!has_ended(run.task(task).status)) unanswered.push_back(describe_try(item, task, latest[task]));
    }
  }
  const bool has_cause = has_ended(result.status) && result.status != StepStatus::succeeded;
  return Json::object({{"node_key", item.terms.step(step).key},
                       {"status", name_of(has_ended(result.status) ? result.status : StepStatus::pending)},
                       {"detail", has_cause ? Json(core::explain(*run.task({step}).last)) : Json()},
                       {"output", result.output},
                       {"attempts", std::move(attempts)},
                       {"unanswered", std::move(unanswered)}});
}

// `last_results` are from the last command. A refused call and a learned output leave no answer to tell of
// them.
Json describe_item(ReplayedItem& item, const std::map<std::string, std::string>& last_results) {
  Json::Array nodes;
  for (int step = 0; step < item.terms.step_count() && item.run.input_problem.empty(); ++step) {
    if (!item.run.has_step(item.terms.step(step))) continue;
    Json& node = nodes.emplace_back(describe_step(item, step));
    const auto last = last_results.find(item.terms.step(step).key);
    if (last != last_results.end() && !node["unanswered"].elements().empty())
      node.set("detail", "in the last run " + last->second);
  }
  Money cost;
  for (const auto& entry : item.journal) cost += entry->attempt ? entry->attempt->saved : Money{};
  return Json::object(
      {{"custom_id", item.run.custom_id},
       {"input", item.run.input},
       {"error", item.run.input_problem.empty() ? Json() : Json(item.run.input_problem)},
       {"nodes", std::move(nodes)},
       {"cost_usd", plan::serialize_cost(cost, item.terms.prices.find_unpriced(item.terms.plan->steps))}});
}

void print_block(std::string_view heading, std::string_view text) {
  put(Stream::out, fmt::format("    {}:\n", heading), Colour::dim);
  put(Stream::out, indented(text, "      "));
}

void print_prompt(const Json& attempt, std::string_view about) {
  const std::string element =
      attempt["element"].is_null() ? "" : fmt::format("element {}, ", attempt["element"].digits());
  print(fmt::format("  {}{}", element, about));
  const Json& request = attempt["prompt"];
  for (const Json& message : request["messages"].elements())
    print_block(message["role"].text(), as_text(message["content"]));
  if (request["messages"].is_null()) print_block("request", as_text(request));
}

void print_attempt(const Json& attempt) {
  print_prompt(
      attempt,
      fmt::format("attempt {}: {} tokens in, {} out, {}{}", attempt["attempt"].digits(),
                  as_count(attempt["input_tokens"]), as_count(attempt["output_tokens"]),
                  format_cost(attempt["cost_usd"]),
                  attempt["model"].text().empty() ? "" : ", from " + on_one_line(attempt["model"].text())));
  print_block("answer", attempt["answer"].text());
  if (attempt["accepted"].is_true()) put(Stream::out, "    accepted\n", Colour::green);
  for (const Json& verdict : attempt["verdicts"].elements())
    put(Stream::out, fmt::format("    rejected: {}\n", on_one_line(as_verdict(verdict))), Colour::red);
}

void print_item(const Json& item, bool example_prices) {
  print(fmt::format("item {}: {}", on_one_line(item["custom_id"].text()), as_brief(item["input"])));
  if (!item["error"].is_null()) print("It cannot run: " + as_text(item["error"]));
  for (const Json& node : item["nodes"].elements()) {
    put(Stream::out, fmt::format("\n{}: {}", node["node_key"].text(), node["status"].text()), Colour::bold);
    print(node["detail"].is_null() ? "" : "; " + on_one_line(node["detail"].text()));
    for (const Json& attempt : node["attempts"].elements()) print_attempt(attempt);
    for (const Json& request : node["unanswered"].elements())
      print_prompt(request, "no answer is stored for this request");
    if (node["status"].text() == "succeeded") print("  output: " + as_brief(node["output"]));
  }
  if (item["cost_usd"].is_null()) return print("\nIts answers are unpriced.");
  print(fmt::format("\nIts answers cost {}{}.", as_dollars(item["cost_usd"]),
                    example_prices ? " at example prices" : ""));
}

}  // namespace

Result<> explain_item(const Arguments& arguments, const LocalWorkflow& workflow, Spool& spool) {
  const std::string id = arguments.text("--explain");
  std::optional<ReplayedItem> item;
  std::map<std::string, std::string> last_results;
  if (workflow.has_state()) {
    const Workspace workspace = TRY(workflow.open_workspace());
    item = TRY(workspace.replay(spool, id));
    last_results = TRY(workspace.last_results_of(id));
  } else {
    item = TRY(begin_item(workflow, spool, id));
  }
  if (!item) {
    return fail(Fault::not_found, "unknown_item",
                fmt::format("no item{} of {} has the id \"{}\"; the results give each item's as custom_id",
                            arguments.has("--sample") || arguments.has("--limit") ? " in this part" : "",
                            spool.report.file.name, id));
  }
  const Json described = describe_item(*item, last_results);
  if (!show_json(arguments, described)) print_item(described, workflow.has_example_prices());
  if (!selects_backend(arguments))
    note(
        "Answers are found by who gave them, so give the same --backend and --model, or --config, as for the "
        "run.");
  return {};
}

}  // namespace otium::cli
