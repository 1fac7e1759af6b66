#include "compiler/passes.h"
#include "compiler/paths/binder.h"
#include "compiler/request.h"

namespace otium::compiler {
namespace {

void read_followed(const Site& site, const yaml::Node& key) {
  if (!key.is_scalar() || key.is_null()) {
    refuse_value(site.partial.reporter, key, "this entry of 'after'", "a step's key");
    return;
  }
  const Binder binder(site, key);
  const expr::Segment segment{.name = key.text};
  const std::optional<std::size_t> number = binder.find_step(segment);
  if (!number || !binder.depend_on(*number, 0)) return;
  // A set step already waits for every item, so following an item step needs no entry in `after`.
  if (site.partial.steps[*number].step.set_scope != site.step.step.set_scope) return;
  site.step.logic.after.push_back({.segments = {{.name = "nodes"}, segment},
                                   .root = expr::Root::step_status,
                                   .root_length = 2,
                                   .step = *number});
}

expr::Template read_request(const Site& site) {
  const PartialStep& step = site.step;
  if (const yaml::Entry* body = step.fields.entry("body")) return read_body(site, *body);
  if (const yaml::Entry* text = step.fields.entry("embed")) return read_embedded_text(site, text->value);
  if (const yaml::Entry* value = step.fields.entry("value")) return read_value(site, value->value);
  const std::string_view key = step.step.kind == plan::StepKind::tool ? "args" : "request";
  const yaml::Node* node = step.call ? step.call->find(key) : nullptr;
  return node && !node->is_null() ? read_value(site, *node) : expr::Template{.constant = Json::object()};
}

// Collects the step outputs that a condition always reads, whichever way its `&&` and `||` turn out.
void collect_certain_reads(const expr::Condition& condition, std::vector<expr::Path>& reads) {
  if (condition.op == expr::Operator::has) return;
  const expr::Path& path = condition.path.index.empty() ? condition.path : condition.path.index.front();
  if (path.root == expr::Root::step_output) reads.push_back(path);
  for (const expr::Condition& operand : condition.operands) {
    collect_certain_reads(operand, reads);
    if (condition.op == expr::Operator::all || condition.op == expr::Operator::any) break;
  }
}

void read_validator_conditions(const Site& site) {
  auto that = site.step.validator_conditions.begin();
  for (plan::Validator& validator : site.step.logic.validators) {
    auto* rule = std::get_if<plan::Satisfies>(&validator);
    if (!rule) continue;
    rule->condition = read_condition(site, **that++).value_or(expr::Condition{});
    collect_certain_reads(rule->condition, site.step.logic.judged_against);
  }
}

}  // namespace

void read_logic(PartialPlan& partial, PartialStep& step) {
  Site site{partial, step};
  if (const yaml::Node* when = step.fields.find("when")) step.logic.when = read_condition(site, *when);
  if (const yaml::Node* after = step.fields.list("after", "a list of steps' keys, such as [first, second]")) {
    for (const yaml::Node& key : after->elements) read_followed(site, key);
  }
  site.each = read_repeat(site);
  step.logic.request = read_request(site);
  read_shortcut(site);
  site.judges_answer = true;
  read_validator_conditions(site);
}

}  // namespace otium::compiler
