#include "testing/case_runner.h"

#include <fmt/core.h>

#include "base/text.h"
#include "compiler/asset_bundle.h"
#include "plan/evaluate.h"
#include "plan/result_rows.h"

namespace otium::testing {
namespace {

engine::Scripted no_reply(const plan::Step& step) {
  if (step.kind == plan::StepKind::external) return engine::Silence{};
  return core::Refusal{
      .reason = step.kind == plan::StepKind::tool ? Reason::tool_refused : Reason::backend_refused,
      .detail = "no answer is scripted"};
}

// Answers the engine's calls from the case's scripts, and logs each request.
class ScriptPlayer {
 public:
  struct StepLog {
    std::map<int, Json> requests;
    std::string missing_script;
    std::string resumed_with;
  };

  ScriptPlayer(const Case& test, Quota& quota) : test_(test), quota_(quota) {}

  engine::Scripted reply(const engine::Cue& cue) {
    if (quota_.is_spent() || cue.step.is_helper || (cue.step.set_scope && !test_.is_whole_set))
      return no_reply(cue.step);
    StepLog& step_log = log_of(cue.item, cue.task.step);
    step_log.requests[cue.task.element] = cue.request;
    --quota_.work;
    quota_.bytes -= std::ssize(cue.request.dump());

    const auto scripted = look_up(cue);
    if (!scripted) {
      if (step_log.missing_script.empty())
        step_log.missing_script = fmt::format("`{}` {}", cue.step.key, scripted.error());
      return no_reply(cue.step);
    }
    if (const auto* answer = std::get_if<core::Answer>(&*scripted)) {
      quota_.bytes -= std::ssize(answer->text);
      if (cue.step.kind == plan::StepKind::external) step_log.resumed_with = answer->text;
    }
    return *scripted;
  }

  std::optional<std::string> learned(std::size_t item, int step) const {
    const Script* script = find_script(item, step);
    return script ? script->learned : std::nullopt;
  }

  StepLog& log_of(std::size_t item, int step) { return logs_[{item, step}]; }

 private:
  const Script* find_script(std::size_t item, int step) const {
    const bool is_own = item < test_.items.size() && test_.items[item].scripts.contains(step);
    const Scripts& scripts = is_own ? test_.items[item].scripts : test_.scripts;
    return scripts.contains(step) ? &scripts.at(step) : nullptr;
  }

  std::expected<engine::Scripted, std::string> look_up(const engine::Cue& cue) const {
    const auto past_the_end = [](std::string_view what, std::size_t needed, std::size_t listed) {
      return std::unexpected(
          fmt::format("needs at least {} {}, but its script lists {}", needed, what, listed));
    };
    const Script* script = find_script(cue.item, cue.task.step);
    if (!script) {
      return std::unexpected(
          fmt::format("ran without a script; add `{}: {{ output: … }}` under `nodes`", cue.step.key));
    }
    if (script->learned)
      return std::unexpected("was asked, since its validators reject the `learned` answer");
    const std::size_t element = script->repeats ? 0 : static_cast<std::size_t>(cue.task.element);
    if (element >= script->elements.size())
      return past_the_end("elements", element + 1, script->elements.size());
    const Replies& replies = script->elements[element];
    const std::size_t attempt = replies.repeats ? 0 : static_cast<std::size_t>(cue.attempt - 1);
    if (attempt >= replies.attempts.size())
      return past_the_end("attempts", attempt + 1, replies.attempts.size());
    return replies.attempts[attempt];
  }

  const Case& test_;
  Quota& quota_;
  std::map<std::pair<std::size_t, int>, StepLog> logs_;
};

// A scripted answer that its step rejects leaves the step parked until it times out. The journal then records
// only the timeout, so the answer is judged again here.
std::string explain_rejected_resume(const core::Terms& terms, const core::Run& run, int step,
                                    std::string_view answer) {
  const auto judged =
      plan::judge_value(terms.step(step), run.scope(terms, {step}), parse_json(answer).value());
  if (judged) return "";
  return "its scripted answer was rejected: " + judged.error().front().describe();
}

Json observe_rows(const plan::ResultShape& shape, const core::Run& run) {
  const bool has_failed = run.state.status != core::RunStatus::succeeded;
  Json::Array rows;
  for (const plan::ResultRow& row : plan::rows_of_item(shape, run.input, run.results, has_failed)) {
    Json& named = rows.emplace_back(Json::object());
    for (std::size_t column = 0; column < row.cells.size(); ++column)
      named.set(shape.columns[column].name, row.cells[column]);
  }
  return rows;
}

ObservedRun observe(const core::Terms& terms, const store::StoredRun& stored, std::size_t item,
                    ScriptPlayer& player) {
  const core::Run& run = stored.run;
  std::vector<ObservedStep> steps(terms.plan->steps.size());
  for (const auto& entry : stored.journal) {
    ObservedStep& step = steps[static_cast<std::size_t>(entry->task.step)];
    if (entry->attempt) ++step.attempts;
    if (!entry->task.is_element()) step.detail = entry->detail;
  }
  ObservedRun seen{.custom_id = run.custom_id,
                   .is_set_run = run.is_set_run,
                   .status = run.state.status,
                   .outcome = run.state.outcome};
  if (terms.plan->result && !run.is_set_run) seen.rows = observe_rows(*terms.plan->result, run);
  for (int index = 0; index < terms.step_count(); ++index) {
    if (!run.has_step(terms.step(index)) || terms.step(index).is_helper) continue;
    ScriptPlayer::StepLog& step_log = player.log_of(item, index);
    ObservedStep& step = seen.steps.emplace_back(std::move(steps[static_cast<std::size_t>(index)]));
    step.index = index;
    step.key = terms.step(index).key;
    step.is_model = terms.step(index).kind == plan::StepKind::model;
    step.result = run.result(index);
    step.requests = std::move(step_log.requests);
    if (step.result.reason == Reason::external_timeout && !step_log.resumed_with.empty()) {
      step.detail = explain_rejected_resume(terms, run, index, step_log.resumed_with);
    }
    if (!step_log.missing_script.empty()) seen.unscripted.push_back(std::move(step_log.missing_script));
  }
  return seen;
}

Result<> check_quota(const Quota& quota) {
  if (!quota.is_spent()) return {};
  return fail(
      Fault::too_large, "tests_too_large",
      fmt::format("The cases of one test file may take {} steps and calls, and {} of text. Split the file.",
                  Quota().work, format_bytes(Quota().bytes)));
}

}  // namespace

Result<std::vector<ObservedRun>> CaseRunner::run(const Case& test) {
  ScriptPlayer player(test, quota);
  const expr::Assets assets = suite.assets_for(test);
  quota.work -= std::ssize(test.items) * std::ssize(plan.steps);
  quota.bytes -= std::ssize(document) + std::ssize(compiler::assets_to_json(assets).dump());
  TRY(check_quota(quota));

  engine::Rehearsal rehearsal{.document = document, .assets = assets, .catalog = catalog};
  rehearsal.script = [&](const engine::Cue& cue) { return player.reply(cue); };
  rehearsal.learned = [&](std::size_t item, int step) { return player.learned(item, step); };
  for (const TestItem& item : test.items) {
    rehearsal.inputs.push_back(item.input);
    rehearsal.custom_ids.push_back(item.custom_id);
  }
  const engine::Rehearsed rehearsed = TRY(engine::rehearse(rehearsal));
  TRY(check_quota(quota));
  std::vector<ObservedRun> runs;
  for (const store::StoredRun& stored : rehearsed.runs) {
    if (stored.run.is_set_run && !test.is_whole_set) break;
    runs.push_back(observe(rehearsed.set.terms, stored, runs.size(), player));
  }
  return runs;
}

}  // namespace otium::testing
