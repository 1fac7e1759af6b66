#include "service/measure/measurer.h"

#include <algorithm>

#include "core/reuse.h"
#include "estimate/set_list.h"
#include "service/measure/speeds.h"

namespace otium::service {
namespace {

// A task that has been or will be called.
struct CalledTask {
  std::optional<core::RequestId> request;
  std::vector<const core::Entry*> answers;  // empty unless they have ended it
};

// A run forgets the elements of a list that has ended, so those come from its journal.
std::map<core::TaskId, CalledTask> called_tasks(const Replay& replay, const plan::Step& planned, int step) {
  std::map<core::TaskId, CalledTask> tasks;
  for (const auto& entry : replay.journal) {
    if (entry->task.step != step || !entry->label) continue;
    tasks[entry->task].request = entry->label->request;
    if (entry->has_answer_or_refusal()) tasks[entry->task].answers.push_back(entry.get());
  }
  const core::Run& run = replay.run;
  if (has_ended(run.result(step).status)) return tasks;
  if (!planned.has_elements()) tasks[{step}] = {run.task({step}).request};
  for (int element = 0; element < std::ssize(run.progress_of(step).elements); ++element) {
    const core::Task& task = run.task({step, element});
    if (!has_ended(task.status)) tasks[{step, element}] = {task.request};
  }
  return tasks;
}

}  // namespace

Measurer::Measurer(const core::Terms& terms)
    : terms_(terms), walk_(*terms.plan, *terms.assets), purchases_(terms.plan->steps.size()) {
  found_.steps.resize(terms.plan->steps.size());
  for (int step = 0; step < terms.step_count(); ++step) {
    if (terms.step(step).shortcut) samples_.try_emplace(step, terms, step);
  }
}

void Measurer::add(const Replay& replay) {
  if (std::ranges::none_of(replay.journal, [](const auto& entry) { return entry->label.has_value(); }))
    return;
  ++found_.items;
  for (auto& [step, sample] : samples_) sample.add(replay);
  std::vector<estimate::Work> expected(found_.steps.size());
  walk_.visit_tasks({replay.run.input}, [&](const estimate::ExpectedTasks& tasks) {
    expected[tasks.step] += tasks.work(terms_.step(tasks.step));
  });
  for (int step = 0; step < terms_.step_count(); ++step) {
    if (expected[step].tasks > 0 && terms_.step(step).kind != plan::StepKind::value)
      add_step(replay, step, expected[step]);
    if (terms_.step(step).lists_outputs_of) add_list_row(replay.run, step);
  }
}

void Measurer::add_list_row(const core::Run& run, int set_step) {
  const plan::Step& step = terms_.step(set_step);
  const StepResult& source = run.result(step.lists_outputs_of.value());
  if (!has_ended(source.status)) return;
  found_.steps[set_step].list += source.status == StepStatus::succeeded
                                     ? estimate::measure_list_row(step, run.custom_id, source.output)
                                     : estimate::ListSize{.items = 1};
}

void Measurer::add_step(const Replay& replay, int step, const estimate::Work& expected) {
  const core::Run& run = replay.run;
  estimate::StepMeasurement& measured = found_.steps[step];
  ++measured.items;
  const auto is_settled = [&](int upstream) { return has_ended(run.result(upstream).status); };
  if (!std::ranges::all_of(terms_.step(step).upstream, is_settled)) return;

  const estimate::Work one_task{1, expected.tokens / expected.tasks};
  ++measured.decided;
  measured.expected += expected;
  estimate::Consumption used;
  for (const auto& [id, task] : called_tasks(replay, terms_.step(step), step)) {
    if (!is_bought(step, task.request)) continue;
    measured.needed += one_task;
    if (!task.answers.empty()) measured.answered += one_task;
    for (const core::Entry* answer : task.answers) add_answer(used, *answer);
  }
  measured.used += used;
  measured.squared_costs += used.cost() * used.cost();
}

// Whether it would be paid for, if nothing were stored but what the runs added so far had bought.
bool Measurer::is_bought(int step, const std::optional<core::RequestId>& request) {
  if (!request || !core::shares_answers(terms_, step)) return true;
  const std::string_view digest(request->digest.data(), request->digest.size());
  return shared_requests_.is_new(stable_hash(digest, terms_.step(step).request_digest + request->copy));
}

void Measurer::add_answer(estimate::Consumption& used, const core::Entry& entry) {
  const core::Attempt& attempt = *entry.attempt;
  const auto price = terms_.prices.find(attempt.product);
  const Money output_cost = price == terms_.prices.end()
                                ? attempt.saved
                                : std::min(attempt.saved, price->second.of(0, attempt.usage.output_tokens));
  used += {.calls = 1,
           .input_tokens = static_cast<double>(attempt.usage.input_tokens),
           .output_tokens = static_cast<double>(attempt.usage.output_tokens),
           .input_cost = static_cast<double>((attempt.saved - output_cost).nanos),
           .output_cost = static_cast<double>(output_cost.nanos)};
  if (attempt.number > 1) return;  // a later run set may have bought it
  Purchase& purchase = purchases_[entry.task.step][entry.label->round];
  purchase = {purchase.answers + 1, entry.label->origin};
}

estimate::Measurements Measurer::finish(store::Sql& sql, const config::Config& config,
                                        std::int64_t rows) const {
  estimate::Measurements measured = found_;
  SpeedReader reader(sql, config);
  for (std::size_t step = 0; step < purchases_.size(); ++step) {
    const auto largest =
        std::ranges::max_element(purchases_[step], {}, [](const auto& one) { return one.second.answers; });
    if (largest != purchases_[step].end())
      measured.steps[step].speed = reader.speed_of(largest->first, largest->second.example);
  }
  for (const auto& [step, sample] : samples_)
    measured.steps[step].share_asked = sample.likely_share_asked(sql, rows);
  return measured;
}

}  // namespace otium::service
