#include "service/views/run_reader.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/output.h"
#include "plan/logic.h"
#include "store/tables/journal.h"

namespace otium::service {
namespace {

// What the journal says about one step, or about all.
struct JournalSummary {
  Money cost;
  Duration execution{};
  std::int64_t attempts = 0;
  std::optional<Instant> started_at;
  const core::Entry* last = nullptr;
};

JournalSummary summarise(const core::Journal& journal, std::optional<int> step) {
  JournalSummary summary;
  for (const auto& entry : journal) {
    if (step && entry->task.step != step) continue;
    summary.last = entry.get();
    if (entry->has_answer_or_refusal()) ++summary.attempts;
    if (entry->inherited_from != 0) continue;
    if (entry->status == StepStatus::parked) summary.started_at = entry->at;
    if (!entry->attempt) continue;
    summary.cost += entry->attempt->cost;
    summary.execution += entry->at - entry->attempt->sent_at;
    summary.started_at = std::min(summary.started_at.value_or(never), entry->attempt->sent_at);
  }
  return summary;
}

std::optional<Json> schema_of_answer(const plan::Step& step) {
  const auto* listed = step.logic ? step.logic->find_validator<plan::IsOneOf>() : nullptr;
  if (step.output_schema || listed == nullptr) return step.output_schema;
  Json::Array spellings;
  for (const auto& [spelling, value] : listed->values) spellings.emplace_back(spelling);
  return Json::object({{"type", "string"}, {"enum", std::move(spellings)}});
}

}  // namespace

RunReader::RunReader(const Context& context, store::Sql& sql, const store::RunSet& set)
    : now_(context.now()),
      set_(open_for_viewing(context, sql, set)),
      pins_(store::read_pins(sql, set)),
      progress_(read_progress(context, sql, set_)) {}

std::optional<LoadedRun> RunReader::load(store::Sql& sql, Id run) const {
  const auto with_damage = [](std::optional<store::StoredRun> found,
                              std::string damage) -> std::optional<LoadedRun> {
    if (!found) return std::nullopt;
    return LoadedRun{*std::move(found), std::move(damage)};
  };
  if (!set_.damage.empty())
    return with_damage(store::find_run_without_steps(sql, set_.key, run), set_.damage);
  auto whole = store::unless_damaged([&] { return store::find_run(sql, set_, run); });
  if (whole) return with_damage(*std::move(whole), "");
  return with_damage(store::find_run_without_steps(sql, set_.key, run),
                     fmt::format("The run cannot be read: {}.", whole.error().message));
}

RunView RunReader::view(LoadedRun loaded) const {
  store::StoredRun& stored = loaded.stored;
  core::Run& run = stored.run;
  const core::RunState& state = run.state;
  const bool ended = has_ended(state.status);
  const Instant until = std::min(ended ? state.since : now_, set_.row.expires_at);
  const Duration parked = state.parked_time(until);
  std::vector<StepView> steps;
  for (int step = 0; step < std::ssize(run.results); ++step) {
    if (run.has_step(set_.terms.step(step))) steps.push_back(view_step(stored, step));
  }
  return {.id = run.id,
          .run_set = set_.row.id,
          .source = stored.source,
          .custom_id = std::move(run.custom_id),
          .plan = set_.terms.plan,
          .pins = pins_,
          .status = state.status,
          .outcome = state.outcome,
          .input = std::move(run.input),
          .cost = set_.row.prices.find_unpriced(set_.terms.plan->steps) ? std::nullopt
                                                                        : std::optional(state.cost),
          .budget_consumed = std::max(until - set_.row.created_at - parked, 0us),
          .parked = parked,
          .execution = summarise(stored.journal, {}).execution,
          .created_at = set_.row.created_at,
          .ended_at = ended ? std::optional(state.since) : std::nullopt,
          .steps = std::move(steps),
          .error = std::move(loaded.damage)};
}

// Moves the step's output out of `stored`.
StepView RunReader::view_step(store::StoredRun& stored, int step) const {
  core::Run& run = stored.run;
  StepResult& result = run.result(step);
  const JournalSummary summary = summarise(stored.journal, step);
  StepView view{.step = step,
                .status = shown_status(set_.terms, progress_, run, step),
                .output = std::move(result.output),
                .left_out = std::move(run.progress_of(step).left_out),
                .hold = hold_of(run, step),
                .attempts = summary.attempts,
                .cost = set_.row.prices.find_unpriced(set_.terms.step(step)) ? std::nullopt
                                                                             : std::optional(summary.cost),
                .execution = summary.execution,
                .started_at = summary.started_at};
  if (result.status == StepStatus::parked) view.question = question_of(run, step);
  if (!has_ended(result.status)) return view;

  const core::Entry& last = *summary.last;
  view.reason = result.reason;
  view.disposition = result.disposition();
  view.ended_at = std::max(last.at, set_.row.created_at);
  if (last.inherited_from != 0) view.inherited_from = last.inherited_from;
  if (result.status != StepStatus::succeeded) {
    view.detail = core::explain(last);
  } else if (set_.terms.is_ordinary()) {
    view.output = response_of(last);
  }
  return view;
}

Question RunReader::question_of(const core::Run& run, int step) const {
  const core::Entry& parked = *run.task({step}).last;
  return {parked.output, parked.at, run.park_deadline(set_.terms, step),
          schema_of_answer(set_.terms.step(step))};
}

std::optional<Hold> RunReader::hold_of(const core::Run& run, int step) const {
  const StepStatus status = shown_status(set_.terms, progress_, run, step);
  const bool lacks_funds = run.state.status == core::RunStatus::held && status == StepStatus::pending;
  if (!lacks_funds && status != StepStatus::ready) return std::nullopt;
  const auto hold =
      std::ranges::find(progress_.holds, lacks_funds ? std::nullopt : std::optional(step), &Hold::step);
  return hold == progress_.holds.end() ? std::nullopt : std::optional(*hold);
}

ParkedStep RunReader::parked_step(const core::Run& run, int step) const {
  return {.run = run.id,
          .run_set = set_.row.id,
          .custom_id = run.custom_id,
          .workflow = pins_.workflow,
          .key = set_.terms.step(step).key,
          .question = question_of(run, step)};
}

// The engines' reports lag a little. When none of a step's calls is queued, one that they do not list yet is
// in flight too.
StepStatus shown_status(const core::Terms& terms, const SetProgress& progress, const core::Run& run,
                        int step) {
  const auto ended = [&](int upstream) { return has_ended(run.result(upstream).status); };
  const bool is_due = run.result(step).status == StepStatus::pending &&
                      run.state.status == core::RunStatus::running &&
                      std::ranges::all_of(terms.step(step).upstream, ended);
  if (!is_due) return run.result(step).status;
  const StepProgress& all = progress.steps[step];
  const bool is_listed = std::ranges::contains(all.runs_in_flight, run.id);
  return is_listed || (all.running > 0 && all.ready == 0) ? StepStatus::running : StepStatus::ready;
}

Json response_of(const core::Entry& entry) {
  return parse_json(entry.response, store::max_stored_depth).value_or(Json());
}

}  // namespace otium::service
