#include <algorithm>

#include <fmt/core.h>

#include "compiler/compiler.h"
#include "estimate/forecast.h"
#include "plan/logic.h"

namespace otium::compiler {
namespace {

using plan::StepKind;

Json in_seconds(Duration duration) {
  const std::int64_t milliseconds = std::chrono::round<std::chrono::milliseconds>(duration).count();
  return milliseconds % 1000 == 0 ? Json(milliseconds / 1000)
                                  : Json(static_cast<double>(milliseconds) / 1000);
}

std::vector<int> steps_before(const plan::Step& step) {
  std::vector<int> before = step.gathers;
  before.insert(before.end(), step.upstream.begin(), step.upstream.end());
  return before;
}

// How many steps the longest chain has.
int depth_of(const plan::Plan& plan) {
  int of_items = 0;
  int of_set = 0;
  for (const plan::Step& step : plan.steps) {
    int& depth = step.set_scope ? of_set : of_items;
    depth = std::max(depth, step.depth + 1);
  }
  return of_items + of_set;
}

Json summary_json(const plan::Plan& plan, const plan::Catalog& catalog) {
  const plan::PriceList prices = catalog.prices(catalog.default_window().name);
  const estimate::Forecast whole = estimate::forecast(plan, catalog, prices);
  const auto serialize = [&](Money cost) {
    return plan::serialize_cost(cost, prices.find_unpriced(plan.steps));
  };
  const auto count = [&](StepKind kind) { return std::ranges::count(plan.steps, kind, &plan::Step::kind); };
  const auto is_declared = [](const plan::Step& step) {
    return step.estimate.declares_tokens || step.estimate.p50 || step.estimate.p95;
  };
  return Json::object({
      {"nodes", plan.steps.size()},
      {"inference_nodes", count(StepKind::model)},
      {"tool_nodes", count(StepKind::tool)},
      {"external_nodes", count(StepKind::external)},
      {"value_nodes", count(StepKind::value)},
      {"declared_nodes", std::ranges::count_if(plan.steps, is_declared)},
      {"depth", depth_of(plan)},
      {"critical_path", Json::Array(whole.critical_path.begin(), whole.critical_path.end())},
      {"p50_duration_seconds", in_seconds(whole.p50_duration)},
      {"p95_duration_seconds", in_seconds(whole.p95_duration)},
      {"p95_execution_seconds", in_seconds(whole.p95_execution)},
      {"est_cost_p50_usd", serialize(whole.p50_cost)},
      {"est_cost_p95_usd", serialize(whole.p95_cost)},
      {"set_cost_p50_usd", serialize(whole.set_p50_cost)},
      {"set_cost_p95_usd", serialize(whole.set_p95_cost)},
      {"cost_per_10k_usd", serialize(whole.p50_cost * 10'000 + whole.set_p50_cost)},
      {"estimate_basis", whole.guessed ? "guessed" : "declared"},
      {"completion_window", catalog.default_window().name},
      {"example_prices", catalog.has_example_prices},
  });
}

Json step_json(const plan::Plan& plan, const plan::Step& step, const estimate::StepForecast& ahead,
               bool is_unpriced) {
  Json::Array upstream;
  for (const int before : steps_before(step)) upstream.emplace_back(plan.steps[before].key);
  return Json::object({
      {"key", step.key},
      {"kind", name_of(step.kind)},
      {"scope", step.set_scope ? "set" : "item"},
      {"upstream", std::move(upstream)},
      {"product", step.product.empty() ? Json() : Json(step.product)},
      {"for_each", step.repeat == plan::Repeat::for_each},
      {"samples", step.repeat == plan::Repeat::samples ? Json(step.max_tasks) : Json()},
      {"reduce", step.repeat == plan::Repeat::reduce},
      {"optional", step.is_optional},
      {"conditional", step.logic && step.logic->when},
      {"shortcut", step.shortcut.has_value()},
      {"max_tasks", step.max_tasks},
      {"max_attempts", step.policy.max_attempts()},
      {"tokens_in", step.estimate.tokens_in},
      {"tokens_out", step.estimate.tokens_out},
      {"line", step.line},
      {"p50_seconds", in_seconds(ahead.p50_duration)},
      {"p95_seconds", in_seconds(ahead.p95_duration)},
      {"est_cost_p50_usd", plan::serialize_cost(ahead.p50_cost, is_unpriced)},
      {"est_cost_p95_usd", plan::serialize_cost(ahead.p95_cost, is_unpriced)},
  });
}

Json plan_json(const plan::Plan& plan, const plan::Catalog& catalog) {
  const plan::PriceList prices = catalog.prices(catalog.default_window().name);
  Json::Array nodes;
  for (const plan::Step& step : plan.steps)
    nodes.push_back(
        step_json(plan, step, estimate::forecast_step(step, catalog, prices), prices.find_unpriced(step)));
  Json json;
  json.set("nodes", std::move(nodes)).set("input_schema", plan.input_schema_json);
  Json::Array files;
  for (const plan::FileProperty& file : plan.files) files.emplace_back(file.name);
  json.set("input_files", std::move(files));
  return json;
}

// Mermaid reads punctuation in a label as markup.
std::string mermaid_text(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    const bool is_markup = std::string_view("\"#&<>`%\\").contains(byte);
    const bool is_control = static_cast<unsigned char>(byte) < ' ';
    escaped += is_markup || is_control ? fmt::format("#{};", int{byte}) : std::string(1, byte);
  }
  return escaped;
}

std::string describe_repeat(const plan::Step& step) {
  switch (step.repeat) {
    case plan::Repeat::for_each: return step.logic->list->split ? ", for each piece" : ", for each";
    case plan::Repeat::samples: return fmt::format(", {} samples", step.max_tasks);
    case plan::Repeat::reduce: return step.logic->list->group_by ? ", reduces each group" : ", reduces";
    case plan::Repeat::once: break;
  }
  return step.shortcut ? ", with a shortcut" : "";
}

std::string mermaid_node(const plan::Step& step) {
  const std::string label = fmt::format(
      "\"{}<br/>{}{}{}{}\"", step.key,
      step.makes_calls() ? mermaid_text(step.product + step.tool_name) : name_of(step.kind),
      describe_repeat(step), step.set_scope ? ", once a set" : "", step.is_optional ? ", optional" : "");
  if (step.kind == StepKind::value) return "[/" + label + "/]";
  if (step.kind == StepKind::tool) return "[[" + label + "]]";
  return step.kind == StepKind::external ? "([" + label + "])" : "[" + label + "]";
}

// Nodes are numbered, since a key such as `end` is a word of Mermaid's own. Dots lead to a step with `when`.
std::string mermaid(const plan::Plan& plan) {
  std::string chart = "flowchart TD\n";
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const plan::Step& step = plan.steps[i];
    chart += fmt::format("  n{}{}\n", i, mermaid_node(step));
    for (const int before : steps_before(step)) {
      chart += fmt::format("  n{} {} n{}\n", before, step.logic && step.logic->when ? "-.->" : "-->", i);
    }
  }
  return chart;
}

}  // namespace

Json report(const Compilation& compilation, const plan::Catalog& catalog, bool with_plan) {
  const plan::Plan* plan = compilation.plan.get();
  Json::Array diagnostics;
  for (const Finding& finding : compilation.findings) diagnostics.push_back(finding.to_json());
  Json json;
  json.set("ok", plan != nullptr)
      .set("name", compilation.name.empty() ? Json() : Json(compilation.name))
      .set("digest", plan ? Json(plan->digest) : Json())
      .set("diagnostics", std::move(diagnostics))
      .set("summary", plan ? summary_json(*plan, catalog) : Json())
      .set("mermaid", plan ? Json(mermaid(*plan)) : Json());
  if (plan && with_plan) json.set("plan", plan_json(*plan, catalog));
  return json;
}

}  // namespace otium::compiler
