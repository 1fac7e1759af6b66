#pragma once

#include <concepts>
#include <type_traits>

#include "plan/logic.h"
#include "plan/result_rows.h"

// Each of these calls `visit` on every bound path in its first argument, which may be const or not.
namespace otium::plan {

template <class Given, class Wanted>
concept Is = std::same_as<std::remove_const_t<Given>, Wanted>;

void visit_paths(Is<expr::Path> auto& path, const auto& visit) {
  if (path.root != expr::Root::unbound) visit(path);
  for (auto& index : path.index) visit_paths(index, visit);
  for (auto& alternative : path.alternatives) visit_paths(alternative, visit);
}

void visit_paths(Is<expr::Condition> auto& condition, const auto& visit) {
  visit_paths(condition.path, visit);
  for (auto& operand : condition.operands) visit_paths(operand, visit);
}

void visit_paths(Is<expr::Template> auto& form, const auto& visit) {
  if (form.when) visit_paths(*form.when, visit);
  for (auto& binding : form.text.bindings) visit_paths(binding.path, visit);
  for (auto& part : form.parts) visit_paths(part, visit);
}

void visit_paths(Is<Logic> auto& logic, const auto& visit) {
  if (logic.when) visit_paths(*logic.when, visit);
  if (logic.list) visit_paths(logic.list->path, visit);
  for (auto& path : logic.after) visit_paths(path, visit);
  for (auto& path : logic.judged_against) visit_paths(path, visit);
  visit_paths(logic.request, visit);
  if (logic.learned_text) visit_paths(*logic.learned_text, visit);
  for (auto& validator : logic.validators) {
    if (auto* rule = std::get_if<Satisfies>(&validator)) visit_paths(rule->condition, visit);
  }
}

void visit_paths(Is<ResultShape> auto& result, const auto& visit) {
  if (result.where) visit_paths(*result.where, visit);
  for (auto& column : result.columns) visit_paths(column.value, visit);
}

}  // namespace otium::plan
