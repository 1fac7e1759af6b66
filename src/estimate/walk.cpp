#include "estimate/walk.h"

#include <algorithm>
#include <utility>

#include "base/crypto.h"
#include "estimate/attempt.h"
#include "estimate/set_list.h"
#include "estimate/tokens.h"
#include "plan/lists/reduction.h"
#include "plan/logic.h"
#include "schema/placeholder.h"

namespace otium::estimate {
namespace {

// These bound the memory and the time of one item, whatever a workflow declares.
constexpr std::int64_t longest_placeholder_bytes = 1 << 16;
constexpr std::size_t longest_placeholder_list_bytes = std::size_t{1} << 20;

// Real answers have longer lists in them than placeholders do. At p95 a `reduce` over them makes so many
// calls for each one that it makes on placeholders.
constexpr std::int64_t calls_for_each_guessed = 4;

Json placeholder_answer(const plan::Step& step) {
  if (step.is_embedding()) return Json::array({0});
  if (step.output_schema) return schema::make_placeholder(*step.output_schema, 0);
  const std::int64_t bytes = std::min(step.estimate.tokens_out * bytes_per_token, longest_placeholder_bytes);
  return std::string(static_cast<std::size_t>(bytes), 'x');
}

plan::Step without_condition(plan::Step step) {
  if (!step.logic || !step.logic->when) return step;
  auto logic = std::make_shared<plan::Logic>(*step.logic);
  logic->when.reset();
  step.logic = std::move(logic);
  return step;
}

template <class T>
bool fail_alike(const std::expected<T, plan::Obstacle>& one, const std::expected<T, plan::Obstacle>& other) {
  return !one && !other && one.error().reason == other.error().reason;
}

StepResult result_of(const plan::Obstacle& obstacle) { return {obstacle.status, obstacle.reason}; }

}  // namespace

Work ExpectedTasks::work(const plan::Step& planned) const {
  const auto tasks = static_cast<double>(typical);
  return {tasks, tasks * static_cast<double>(request_tokens.value_or(planned.estimate.tokens_in))};
}

Walk::Walk(const plan::Plan& plan, const expr::Assets& assets)
    : assets_(assets), answered_(plan.steps.size()), unanswered_(plan.steps.size()) {
  std::vector<bool> is_read(plan.steps.size());
  for (const plan::Step& step : plan.steps) {
    steps_.push_back({.step = without_condition(step), .when = step.logic ? step.logic->when : std::nullopt});
    for (const int upstream : step.upstream) is_read[upstream] = true;
    if (step.lists_outputs_of) is_read[*step.lists_outputs_of] = true;
  }
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    WalkedStep& walked = steps_[index];
    if (!is_read[index]) continue;
    walked.placeholder = placeholder_answer(walked.step);
    const std::size_t bytes = sizeof(Json) + walked.placeholder.dump().size();
    walked.most_placeholders = 1 + longest_placeholder_list_bytes / bytes;
  }
}

void Walk::visit_tasks(const RunSoFar& run, const Visitor& visit) {
  for (int index = 0; index < std::ssize(steps_); ++index) {
    if (steps_[index].step.set_scope) continue;
    if (index < std::ssize(run.results) && has_ended(run.results[index].status)) {
      end_step(index, run.results[index]);
    } else {
      walk_step(run, index, visit);
    }
  }
}

ListSize Walk::measure_list_for(const plan::Step& set_step, std::string_view custom_id) const {
  const int source = set_step.lists_outputs_of.value();
  if (answered_[source].status != StepStatus::succeeded) return {.items = 1};
  ListSize size = measure_list_row(set_step, custom_id, answered_[source].output);
  // A placeholder may lack the lists that real answers have.
  if (is_open(source) && size.elements == 0)
    size = {1, 1, static_cast<double>(steps_[source].step.estimate.tokens_out * bytes_per_token)};
  return size;
}

void Walk::walk_step(const RunSoFar& run, int index, const Visitor& visit) {
  WalkedStep& walked = steps_[index];
  const plan::Step& step = walked.step;
  walked.sharing = sharing_of_upstream(step);
  walked.has_known_length = false;
  if (walked.when && !reads_open_step(*walked.when)) {
    expr::MissingValue missing;
    const bool holds = expr::holds(*walked.when, {run.input, unanswered_, assets_}, missing);
    if (missing || !holds)
      return end_step(index, {StepStatus::skipped, missing ? missing.reason : Reason::guard_false});
  } else if (walked.when && known_truth(*walked.when, run.input) == false) {
    return end_step(index, {StepStatus::skipped, Reason::guard_false});
  }

  const auto elements = plan::decide(step, {run.input, answered_, assets_});
  const auto regardless = plan::decide(step, {run.input, unanswered_, assets_});
  if (fail_alike(elements, regardless)) return end_step(index, result_of(elements.error()));
  if (step.kind == plan::StepKind::value && !step.has_elements()) return walk_value(run, index);
  if (!step.has_elements()) {
    const std::optional<plan::Obstacle> obstacle = visit_task(run, {index}, nullptr, 0, visit);
    return obstacle ? end_step(index, result_of(*obstacle)) : leave_open(index, walked.placeholder);
  }
  if (elements && step.repeat == plan::Repeat::reduce) return walk_reduction(run, index, *elements, visit);
  if (elements && (!step.logic->list || !reads_open_step(step.logic->list->path)))
    return walk_known_list(run, index, *elements, visit);
  walk_unknown_list(run, index, elements ? &*elements : nullptr, visit);
}

// A value is as well known as the steps that it reads, and as much shared.
void Walk::walk_value(const RunSoFar& run, int index) {
  WalkedStep& walked = steps_[index];
  const expr::Scope scope{run.input, answered_, assets_};
  const auto inspected = plan::inspect(walked.step, scope);
  const bool is_known =
      std::ranges::none_of(walked.step.upstream, [&](int upstream) { return steps_[upstream].is_open; });
  if (!inspected) return is_known ? end_step(index, result_of(inspected.error())) : leave_open(index, {});
  Json value = plan::render(walked.step, scope);
  if (is_known) return end_step(index, {StepStatus::succeeded, Reason::ok, std::move(value)});
  if (walked.sharing) walked.sharing = stable_hash(value.dump(), *walked.sharing);
  leave_open(index, std::move(value));
}

// As in a real run, an element that fails does not stop the others.
void Walk::walk_known_list(const RunSoFar& run, int index, const plan::Elements& elements,
                           const Visitor& visit) {
  WalkedStep& walked = steps_[index];
  const plan::Step& step = walked.step;
  Json::Array outputs;
  std::optional<StepResult> failure;
  std::size_t failures = 0;
  std::size_t placeholders = 0;
  for (int position = 0; position < std::ssize(elements); ++position) {
    std::optional<StepResult> result =
        run.element_result ? run.element_result(index, position) : std::nullopt;
    if (!result) {
      const Json each = elements[position];
      if (const auto obstacle = visit_task(run, {index}, &each, position, visit))
        result = result_of(*obstacle);
    }
    if (result && result->status == StepStatus::failed && ++failures == 1) failure = result;
    if (result) {
      outputs.push_back(std::move(result->output));
    } else if (++placeholders <= walked.most_placeholders) {
      outputs.push_back(walked.placeholder);
    }
  }
  if (failure && (!step.leaves_out_failures || failures == elements.size())) return end_step(index, *failure);
  if (placeholders == 0) return end_step(index, {StepStatus::succeeded, Reason::ok, std::move(outputs)});
  walked.has_known_length = outputs.size() == elements.size();
  leave_open(index, std::move(outputs));
}

// `example` is the list as the placeholders make it, if they make one.
void Walk::walk_unknown_list(const RunSoFar& run, int index, const plan::Elements* example,
                             const Visitor& visit) {
  WalkedStep& walked = steps_[index];
  const plan::Step& step = walked.step;
  ExpectedTasks tasks{.step = index, .typical = step.typical_tasks, .most = step.max_tasks};
  const plan::List* list = step.logic->list ? &*step.logic->list : nullptr;
  walked.has_known_length = example && list && list->path.root == expr::Root::step_output &&
                            list->path.fields().empty() && steps_[list->path.step].has_known_length;
  if (walked.has_known_length) tasks.typical = tasks.most = std::ssize(*example);

  const bool has_example = example && example->size() > 0;
  const Json each = has_example ? (*example)[0] : Json();
  if (walked.has_known_length) walked.sharing.reset();
  if (!has_example || visit_task(run, tasks, &each, 0, visit)) {
    walked.sharing.reset();
    visit(tasks);
  }
  const std::size_t length = std::min(static_cast<std::size_t>(tasks.typical), walked.most_placeholders);
  walked.has_known_length &= std::cmp_equal(length, tasks.typical);
  leave_open(index, Json::Array(length, walked.placeholder));
}

// It makes the calls that a run would, on placeholders where the elements or the outputs are yet to come.
void Walk::walk_reduction(const RunSoFar& run, int index, const plan::Elements& elements,
                          const Visitor& visit) {
  WalkedStep& walked = steps_[index];
  const plan::List& list = walked.step.logic->list.value();
  const bool is_known = !reads_open_step(list.path);
  if (is_known && elements.list.empty() && !list.group_by)
    return end_step(index, {StepStatus::skipped, Reason::guard_false});
  walked.sharing.reset();
  plan::Reduction reduction(list);
  for (std::size_t at = 0; at < elements.list.size(); ++at)
    reduction.add(elements.list[at], elements.drawn->marks[at]);
  if (elements.list.empty() && !is_known) reduction.add(walked.placeholder, 0);
  reduction.close();

  const ExpectedTasks one{.step = index, .most = is_known ? 1 : calls_for_each_guessed};
  const Json output = placeholder_answer(walked.step);
  const auto ending_of = [&](int) { return plan::Reduction::Ending{&output}; };
  for (int call = 0; reduction.has_next() || reduction.begin_round(ending_of); ++call) {
    const Json each = reduction.next();
    const bool has_ended = run.element_result && run.element_result(index, call);
    if (!has_ended && visit_task(run, one, &each, call, visit) && !is_known) visit(one);
  }
  leave_open(index, reduction.result());
}

// Visits `tasks` with the tokens of their request, unless something known stops them, which it then gives.
std::optional<plan::Obstacle> Walk::visit_task(const RunSoFar& run, ExpectedTasks tasks, const Json* element,
                                               int position, const Visitor& visit) {
  const plan::Step& step = steps_[tasks.step].step;
  std::optional<std::uint64_t>& sharing = steps_[tasks.step].sharing;
  const expr::Scope scope{run.input, answered_, assets_, element, position};
  const auto inspected = plan::inspect(step, scope);
  if (!inspected &&
      fail_alike(inspected, plan::inspect(step, {run.input, unanswered_, assets_, element, position})))
    return inspected.error();
  if (!inspected) sharing.reset();
  const bool is_model = step.kind == plan::StepKind::model;
  if (inspected && (is_model || sharing)) {
    const Json request = plan::render(step, scope);
    if (is_model) tasks.request_tokens = request_tokens(request);
    if (sharing) {
      const int sample = step.repeat == plan::Repeat::samples ? position : 0;
      const std::uint64_t hash = stable_hash(request.dump(), sharing_of_upstream(step).value() + sample);
      sharing = stable_hash(std::to_string(hash), *sharing);
      if (!shared_requests_.is_new(hash)) return std::nullopt;
    }
  }
  visit(tasks);
  return std::nullopt;
}

// Two requests that are equal with placeholders in them are really equal if the open steps behind them are.
std::optional<std::uint64_t> Walk::sharing_of_upstream(const plan::Step& step) const {
  if (step.reuse != plan::Reuse::any && step.kind != plan::StepKind::value) return std::nullopt;
  std::uint64_t hash = step.request_digest;
  for (const int upstream : step.upstream) {
    if (!steps_[upstream].is_open) continue;
    if (!steps_[upstream].sharing) return std::nullopt;
    hash = stable_hash(std::to_string(*steps_[upstream].sharing), hash);
  }
  return hash;
}

// Three-valued logic: `input.vip && nodes.a.output == "x"` is false for an item that is no VIP, and otherwise
// unknown.
std::optional<bool> Walk::known_truth(const expr::Condition& condition, const Json& input) const {
  if (!reads_open_step(condition)) {
    expr::MissingValue missing;
    const bool holds = expr::holds(condition, {input, unanswered_, assets_}, missing);
    return missing ? std::nullopt : std::optional(holds);
  }
  if (condition.op == expr::Operator::negate) {
    const std::optional<bool> inner = known_truth(condition.operands.front(), input);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if (condition.op != expr::Operator::all && condition.op != expr::Operator::any) return std::nullopt;
  const bool deciding = condition.op == expr::Operator::any;
  bool is_known = true;
  for (const expr::Condition& operand : condition.operands) {
    const std::optional<bool> truth = known_truth(operand, input);
    if (truth == deciding) return deciding;
    is_known = is_known && truth.has_value();
  }
  return is_known ? std::optional(!deciding) : std::nullopt;
}

bool Walk::reads_open_step(const expr::Condition& condition) const {
  return reads_open_step(condition.path) || std::ranges::any_of(condition.operands, [&](const auto& operand) {
           return reads_open_step(operand);
         });
}

bool Walk::reads_open_step(const expr::Path& path) const {
  const bool names_step = path.root == expr::Root::step_output || path.root == expr::Root::step_status;
  const auto reads_open = [&](const expr::Path& part) { return reads_open_step(part); };
  return (names_step && steps_[path.step].is_open) || std::ranges::any_of(path.index, reads_open) ||
         std::ranges::any_of(path.alternatives, reads_open);
}

void Walk::end_step(int index, const StepResult& result) {
  steps_[index].is_open = false;
  answered_[index] = result;
  answered_[index].is_optional = steps_[index].step.is_optional;
  unanswered_[index] = answered_[index];
}

void Walk::leave_open(int index, Json placeholder) {
  steps_[index].is_open = true;
  answered_[index] = {StepStatus::succeeded, Reason::ok, std::move(placeholder)};
  unanswered_[index] = {StepStatus::skipped, Reason::guard_false};
}

}  // namespace otium::estimate
