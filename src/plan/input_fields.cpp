#include "plan/input_fields.h"

#include <set>

#include "plan/visit_paths.h"

namespace otium::plan {
namespace {

struct ReadFields {
  std::set<std::string> names;
  bool reads_whole = false;
};

ReadFields search(const Plan& plan) {
  ReadFields found;
  const auto note = [&](const expr::Path& path) {
    if (path.root != expr::Root::input) return;
    found.reads_whole |= path.fields().empty();
    if (!path.fields().empty() && !path.fields()[0].enters_list()) found.names.insert(path.fields()[0].name);
  };
  for (const Step& step : plan.steps) {
    if (step.logic && !step.set_scope) visit_paths(*step.logic, note);
  }
  if (plan.result) visit_paths(*plan.result, note);
  return found;
}

}  // namespace

std::vector<std::string> input_fields(const Plan& plan) {
  const std::set<std::string> names = search(plan).names;
  return {names.begin(), names.end()};
}

bool reads_whole_input(const Plan& plan) { return search(plan).reads_whole; }

}  // namespace otium::plan
