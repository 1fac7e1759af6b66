#include "store/set_input.h"

#include <algorithm>
#include <map>

#include "core/lists/task_list.h"
#include "store/lineage.h"
#include "store/tables/counts.h"
#include "store/tables/journal.h"

namespace otium::store {
namespace {

// Gives the run at which the next page begins.
Id read_lines(Sql& sql, const OpenSet& set, const Lineage& lineage, Id first,
              const std::function<void(const Json&)>& visit) {
  return read_latest_results(sql, set.key, lineage, first, [&](Id, std::string_view line) {
    visit(parse_json(line, max_stored_depth).value_or(Json()));
  });
}

// Nullopt unless the step succeeded in the item that has this output line.
std::optional<Json> output_in(const Json& line, const plan::Step& step) {
  const Json* body = line["nodes"][step.key].find("body");
  if (!body) return std::nullopt;
  return Json::object({{"custom_id", line["custom_id"]}, {"output", *body}});
}

// In how many items the step succeeded, where the set's counts tell that of its whole job.
std::optional<std::size_t> count_outputs(Sql& sql, const OpenSet& set, const Lineage& lineage, int step) {
  if (lineage.origin.id != set.row.id) return std::nullopt;
  std::int64_t outputs = 0;
  for (const StepCount& count : read_step_counts(sql, set.row.id))
    outputs += count.step == step && count.status == StepStatus::succeeded ? count.runs : 0;
  return outputs;
}

// With the outputs of the given item steps.
Json read_set_input(Sql& sql, const OpenSet& set, const Lineage& lineage, const std::vector<int>& steps) {
  std::map<int, Json::Array> outputs;  // by step
  std::int64_t succeeded = 0;
  const auto add_item = [&](const Json& line) {
    succeeded += line["status"].text() == name_of(core::RunStatus::succeeded) ? 1 : 0;
    for (const int step : steps) {
      if (auto output = output_in(line, set.terms.step(step))) outputs[step].push_back(*std::move(output));
    }
  };
  if (steps.empty() && lineage.origin.id == set.row.id) {
    succeeded = read_run_counts(sql, set.row.id).with(core::RunStatus::succeeded);
  } else {
    for (Id first = lineage.origin.first_run; first <= lineage.origin.last_item();)
      first = read_lines(sql, set, lineage, first, add_item);
  }

  Json nodes = Json::object();
  for (const int step : steps) {
    Json node;
    node.set("outputs", std::move(outputs[step]));
    nodes.set(set.terms.step(step).key, std::move(node));
  }
  Json input = Json::object({{"total", lineage.origin.total}, {"succeeded", succeeded}});
  input.set("nodes", std::move(nodes));
  return input;
}

}  // namespace

Json gather_set_input(Sql& sql, const OpenSet& set) {
  return read_set_input(sql, set, trace_for_set_steps(sql, set.row), set.terms.plan->gathered);
}

void prepare_set_run(Sql& sql, const OpenSet& set, core::Run& run) {
  const Lineage lineage = trace_for_set_steps(sql, set.row);
  run.input = read_set_input(sql, set, lineage, set.terms.plan->gathered_whole);
  for (int index = 0; index < set.terms.step_count(); ++index) {
    const plan::Step& step = set.terms.step(index);
    if (!step.lists_outputs_of) continue;
    const core::OutputFeed feed(plan::lists_whole_rows(step)
                                    ? count_outputs(sql, set, lineage, *step.lists_outputs_of)
                                    : std::nullopt);
    run.progress_of(index).list = std::make_shared<core::TaskList>(step, feed);
  }
}

core::OutputPage read_output_page(Sql& sql, const OpenSet& set, int step, Id from_run) {
  const Lineage lineage = trace_for_set_steps(sql, set.row);
  const RunSet& origin = lineage.origin;
  // Retention may have taken the set in which the reading began.
  if (from_run != 0 && from_run < origin.first_run) return {.is_lost = true};
  const plan::Step& reader = set.terms.step(step);
  core::OutputPage page;
  const Id next = read_lines(sql, set, lineage, std::max(from_run, origin.first_run), [&](const Json& line) {
    if (const auto row = output_in(line, set.terms.step(reader.lists_outputs_of.value())))
      plan::draw_from_row(reader, *row, page.elements);
  });
  if (next <= origin.last_item()) page.next_run = next;
  return page;
}

}  // namespace otium::store
