#include "dry_run.h"

#include <fmt/core.h>

#include "compiler/compiler.h"
#include "fuzz.h"
#include "plan/evaluate.h"

namespace otium::fuzz {
namespace {

expr::Assets assets_for(const plan::Plan& plan) {
  expr::Assets assets;
  for (const auto& [name, keyed] : plan.assets) {
    assets[name] = keyed ? expr::Asset(expr::KeyedAsset{{"a", "keyed"}, {"1", "one"}}) : expr::Asset("text");
  }
  return assets;
}

StepResult try_step(const plan::Step& step, expr::Scope scope, std::string_view answer) {
  const auto elements = plan::decide(step, scope);
  if (!elements) return {elements.error().status, elements.error().reason};
  if (step.gives_list() && elements->size() == 0) return {StepStatus::succeeded, Reason::ok, Json::array()};
  const Json first = step.gives_list() ? (*elements)[0] : Json();
  if (step.has_elements()) scope.each_value = &first;
  if (const auto prefix = plan::inspect(step, scope); !prefix) {
    return {prefix.error().status, prefix.error().reason};
  }
  ensure_writable(plan::render(step, scope));
  const auto output = plan::judge_text(step, scope, answer);
  if (!output) return {StepStatus::failed, Reason::invalid_output};
  ensure_writable(*output);
  return {StepStatus::succeeded, Reason::ok, step.gives_list() ? Json::array({*output}) : *output};
}

}  // namespace

void dry_run(std::string_view document, std::string_view input, std::string_view answer) {
  static const plan::Catalog catalog = plan::example_catalog();
  const compiler::Compilation compilation = compiler::compile(document, &catalog);
  ensure(!compilation.plan == compiler::has_errors(compilation.findings), "there is a plan or an error");
  ensure_writable(compiler::report(compilation, catalog, true));
  for (const compiler::Finding& finding : compilation.findings) format_finding(finding, "file", document);

  const auto item = parse_json(input);
  if (!compilation.plan || !item || find_invalid_utf8(answer)) return;
  const plan::Plan& plan = *compilation.plan;
  if (const auto problem = plan::check_input(plan, *item)) return ensure_utf8(*problem);
  const expr::Assets assets = assets_for(plan);
  std::vector<StepResult> results(plan.steps.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    results[index] =
        try_step(plan.steps[index], {.input = *item, .steps = results, .assets = assets}, answer);
  }
}

std::string workflow_around(std::string_view condition, std::string_view message) {
  return fmt::format(R"({{"name": "w", "assets": {{"tone": {{}}, "policy": {{"key": "k"}}}}, "nodes": {{
    "first": {{"external": {{"request": 1, "timeout": "1h"}}, "output": {{"validators": [
      {{"type": "json_schema", "schema": {{"properties": {{"n": {{"type": "integer"}}, "s": {{"enum": ["a"]}}}}}}}}]}}}},
    "last": {{"when": {0}, "target": {{"product": "otium-small"}},
      "body": {{"user": {1}, "messages": [{{"role": "user", "content": {1}}}]}}}}}}}})",
                     Json(condition).dump(), Json(message).dump());
}

}  // namespace otium::fuzz
