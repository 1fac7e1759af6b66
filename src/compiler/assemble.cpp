#include <algorithm>
#include <map>
#include <set>

#include "compiler/digest.h"
#include "compiler/passes.h"
#include "estimate/guess.h"
#include "plan/lists/reduction.h"
#include "plan/visit_paths.h"

namespace otium::compiler {
namespace {

// Whether the path is `set.nodes.KEY.outputs`, alone or with `[*]` after it, so that each item adds its own
// part to the list.
bool goes_over_rows(const plan::List& list) {
  const std::vector<expr::Segment>& segments = list.path.segments;
  return !list.path.has_fallback() && !list.split && (segments.size() == 4 || segments[4].is_every);
}

// Steps with the same template are told apart by the order in which they are written.
void give_digests(std::vector<PartialStep>& steps) {
  std::map<std::uint64_t, std::uint64_t> seen;
  for (PartialStep& step : steps) {
    const std::uint64_t digest = request_digest(step);
    step.step.request_digest = digest + seen[digest]++;
  }
}

// At temperature 0 an equal request is meant to get an equal answer, so one answer may serve them all. So it
// is with vectors.
plan::Reuse default_reuse(const PartialStep& step) {
  const auto is_zero_temperature = [](const expr::Template& field) {
    return field.key == "temperature" && field.constant.real() == 0;
  };
  const bool is_repeatable = step.step.kind == plan::StepKind::model &&
                             std::ranges::any_of(step.logic.request.parts, is_zero_temperature);
  return is_repeatable || step.step.is_embedding() ? plan::Reuse::any : plan::Reuse::item;
}

class Assembler {
 public:
  Assembler(PartialPlan& partial, const std::vector<std::size_t>& order)
      : partial_(partial), plan_(std::move(partial.plan)), places_(order.size()) {
    for (std::size_t place = 0; place < order.size(); ++place) places_[order[place]] = place;
    give_digests(partial.steps);
    for (const std::size_t number : order) add(partial.steps[number]);
    if (partial.result) add(*std::move(partial.result));
    plan_.gathered.assign(gathered_.begin(), gathered_.end());
    plan_.gathered_whole.assign(gathered_whole_.begin(), gathered_whole_.end());
  }

  plan::Plan result() && { return std::move(plan_); }

 private:
  void add(PartialStep& partial_step) {
    plan::Step& step = partial_step.step;
    link_paths(partial_step);
    link_edges(partial_step);
    if (partial_step.logic.list) link_list(step, *partial_step.logic.list);
    step.reuse = partial_step.reuse.value_or(default_reuse(partial_step));

    if (step.kind == plan::StepKind::model) {
      const plan::Logic& logic = partial_step.logic;
      step.estimate.tokens_in =
          partial_step.tokens_in.value_or(estimate::guess_tokens_in(logic, plan_.steps));
      step.estimate.tokens_out =
          step.is_embedding() ? 0 : partial_step.tokens_out.value_or(estimate::guess_tokens_out(logic));
      if (!step.is_helper) step.response_schema = response_schema_of(partial_step);
    }
    if (step.shortcut) {
      for (std::optional<int>* helper : {&step.shortcut->embed_step, &step.shortcut->draft_step}) {
        if (*helper) *helper = static_cast<int>(places_[static_cast<std::size_t>(**helper)]);
      }
    }
    step.logic = std::make_shared<const plan::Logic>(std::move(partial_step.logic));
    plan_.steps.push_back(std::move(step));
  }

  void add(plan::ResultShape result) {
    for (int& step : result.rows_from) step = static_cast<int>(places_[static_cast<std::size_t>(step)]);
    plan::visit_paths(result, [&](expr::Path& path) { link(path); });
    plan_.result = std::make_shared<const plan::ResultShape>(std::move(result));
  }

  void link(expr::Path& path) {
    path.step = places_[path.step];
    if (path.segments[0].name != "input" || path.segments.size() < 3) return;
    const auto file = std::ranges::find(plan_.files, path.segments[1].name, &plan::FileProperty::name);
    if (file == plan_.files.end()) return;
    file->needs_text |= path.segments[2].name == "text";
    file->needs_url |= path.segments[2].name == "url";
  }

  void link_paths(PartialStep& partial_step) {
    std::set<std::string> assets;
    const std::optional<plan::List>& list = partial_step.logic.list;
    plan::visit_paths(partial_step.logic, [&](expr::Path& path) {
      link(path);
      if (path.root == expr::Root::asset) assets.insert(path.asset_name());
      if (path.segments[0].name != "set" || path.segments[1].name != "nodes") return;
      const auto gathered = static_cast<int>(places_[partial_.step_numbers.at(path.segments[2].name)]);
      gathered_.insert(gathered);
      if (list && &path == &list->path && goes_over_rows(*list)) {
        partial_step.step.lists_outputs_of = gathered;
      } else {
        gathered_whole_.insert(gathered);
      }
    });
    partial_step.step.assets.assign(assets.begin(), assets.end());
  }

  // What follows from the step whose output the list is.
  void link_list(plan::Step& step, plan::List& list) const {
    if (step.repeat == plan::Repeat::reduce) {
      const plan::ReductionSize size =
          plan::size_of_reduction(estimate::guess_length_to_reduce(step, list, plan_.steps), list.chunk);
      step.typical_tasks = static_cast<int>(size.typical_calls);
      step.max_tasks = static_cast<int>(size.most_calls);
      step.estimate.rounds = size.levels;
      return;
    }
    if (list.path.root != expr::Root::step_output || !list.path.fields().empty() || list.chunk > 0) return;
    const plan::Step& source = plan_.steps[list.path.step];
    list.has_gaps = source.gives_list() &&
                    (source.leaves_out_failures || (source.logic->list && source.logic->list->has_gaps));
    if (source.repeat == plan::Repeat::samples)
      step.typical_tasks = std::min(source.max_tasks, step.max_tasks);
  }

  void link_edges(PartialStep& partial_step) const {
    plan::Step& step = partial_step.step;
    for (const auto& [number, where] : partial_step.edges) {
      const plan::Step& other = plan_.steps[places_[number]];
      const bool is_same_scope = other.set_scope == step.set_scope;
      (is_same_scope ? step.upstream : step.gathers).push_back(static_cast<int>(places_[number]));
      if (is_same_scope) step.depth = std::max(step.depth, other.depth + 1);
    }
    std::ranges::sort(step.upstream);
    std::ranges::sort(step.gathers);
  }

  const PartialPlan& partial_;
  plan::Plan plan_;
  std::vector<std::size_t> places_;  // in the plan, by a step's number as written
  std::set<int> gathered_;
  std::set<int> gathered_whole_;
};

}  // namespace

plan::Plan assemble(PartialPlan& partial, const std::vector<std::size_t>& order) {
  return Assembler(partial, order).result();
}

}  // namespace otium::compiler
