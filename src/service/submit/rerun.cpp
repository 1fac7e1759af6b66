#include "service/submit/rerun.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "engine/spending/answerers.h"
#include "service/ownership.h"
#include "service/submit/predecessor.h"
#include "store/lineage.h"
#include "store/tables/run_queries.h"

namespace otium::service {
namespace {

// Passes the items of a job to a builder, and counts for each step what is carried over and what is not.
class Rerunner {
 public:
  // `source` is the set that has all the job's items.
  Rerunner(const store::OpenSet& source, SetBuilder& builder)
      : source_(source),
        builder_(builder),
        terms_(builder.set().terms),
        tallies_(terms_.plan->steps.size()) {}

  // `latest` is the run itself, or the last run that continued it.
  Result<> visit(const store::StoredRun& stored, Id latest) {
    const core::Run& old = stored.run;
    if (old.is_set_run) {
      old_set_results_ = old.results;
      return {};
    }
    const std::optional<std::string> misfit = plan::check_input(*terms_.plan, old.input);
    if (misfit && old.input_problem.empty()) {
      ++excluded_;
      misfits_.add({"invalid_input", *misfit, old.id - source_.row.first_run + 1});
      return {};
    }
    // An invalid item keeps its line. It runs only if the old schema was what refused it, and the new one
    // does not.
    const bool now_fits =
        !misfit && (old.input_problem.empty() || plan::check_input(*source_.terms.plan, old.input));
    has_continued_items_ |= latest != old.id;
    return builder_.add_again(stored, latest, now_fits ? "" : old.input_problem,
                              [this](const core::Run& run) { count(run); });
  }

  Result<Json> finish() {
    TRY(builder_.finish());
    if (builder_.runs() == builder_.invalid_inputs() && excluded_ > 0) return misfits_.refusal();
    Json::Array rerun;
    Json::Array carried;
    Json::Array steps;
    for (int step = 0; step < terms_.step_count(); ++step) {
      const std::string& key = terms_.step(step).key;
      Tally& tally = tallies_[step];
      if (terms_.step(step).set_scope) ++(is_set_step_unchanged(step) ? tally.carried : tally.rerun);
      if (terms_.step(step).set_scope && tally.rerun == 0) builder_.leave_out_set_step(step);
      if (tally.rerun + tally.carried > 0) (tally.rerun > 0 ? rerun : carried).emplace_back(key);
      steps.push_back(Json::object({{"node_key", key}, {"rerun", tally.rerun}, {"carried", tally.carried}}));
    }
    const estimate::Totals totals = builder_.estimate().totals;
    return Json::object({{"workflow_version", builder_.draft().workflow_version},
                         {"asset_version", builder_.draft().asset_version},
                         {"runs", builder_.runs()},
                         {"rerun_steps", std::move(rerun)},
                         {"carried_steps", std::move(carried)},
                         {"steps", std::move(steps)},
                         {"excluded", excluded_},
                         {"estimated_cost_usd", totals.serialize_cost(totals.p50_cost)}});
  }

 private:
  struct Tally {
    std::int64_t rerun = 0;
    std::int64_t carried = 0;
  };

  void count(const core::Run& run) {
    for (int step = 0; step < terms_.step_count() && run.input_problem.empty(); ++step) {
      if (!run.has_step(terms_.step(step))) continue;
      if (run.result(step).status == StepStatus::succeeded) ++tallies_[step].carried;
      if (!has_ended(run.result(step).status)) ++tallies_[step].rerun;
    }
  }

  // A forecast: the engine decides by the rendered request, once the items have ended.
  bool is_set_step_unchanged(int index) const {
    const plan::Step& step = terms_.step(index);
    const std::optional<int> old = source_.terms.plan->find_step(step.key);
    if (!old || old_set_results_.empty() || old_set_results_[*old].status != StepStatus::succeeded)
      return false;
    const auto runs_again = [&](int other) { return tallies_[other].rerun > 0; };
    const auto is_same_asset = [&](const std::string& name) {
      const auto before = source_.terms.assets->find(name);
      return before != source_.terms.assets->end() && before->second == terms_.assets->at(name);
    };
    return excluded_ == 0 && !has_continued_items_ &&
           source_.terms.step(*old).request_digest == step.request_digest &&
           step.reuse != plan::Reuse::never && !std::ranges::contains(terms_.reuse.forced, step.key) &&
           std::ranges::none_of(step.upstream, runs_again) &&
           std::ranges::none_of(step.gathers, runs_again) && std::ranges::all_of(step.assets, is_same_asset);
  }

  const store::OpenSet& source_;
  SetBuilder& builder_;
  const core::Terms& terms_;

  std::vector<Tally> tallies_;
  std::vector<StepResult> old_set_results_;
  LineErrors misfits_;
  std::int64_t excluded_ = 0;
  bool has_continued_items_ = false;
};

// The set that is asked to be rerun, and the job that it belongs to.
struct Job {
  store::RunSet named;
  store::Lineage lineage;
  store::OpenSet origin;
  std::vector<store::ToolRecord> tools;
};

Result<Job> open_finished_job(const Context& context, Id account, Id run_set) {
  return context.database.read([&](store::Sql& sql) -> Result<Job> {
    store::RunSet set = TRY(find_own_set(sql, account, run_set));
    if (!set.workflow_version) {
      return fail(Fault::conflict, "not_a_workflow",
                  "An ordinary batch has no workflow to rerun. Continue it, or submit it again.");
    }
    if (!set.ended_at)
      return fail(Fault::conflict, "still_running", "This run set has not ended. Wait for it, or cancel it.");
    store::Lineage lineage = store::trace_chain(sql, set);
    TRY(require_content(sql, lineage.origin));
    store::OpenSet origin = store::open_set(sql, context.vault, lineage.origin);
    std::vector<store::ToolRecord> tools = store::list_tools(sql, account, origin.key);
    return Job{std::move(set), std::move(lineage), std::move(origin), std::move(tools)};
  });
}

// Two requests ask for the same rerun when they would pin the same versions, force the same steps, and ask
// the same models and tools.
Result<Draft> draft_rerun(const Context& context, const Job& job, const RerunRequest& request) {
  const store::RunSet& source = job.named;
  const std::string& name = job.origin.terms.plan->name;
  const ResolvedWorkflow workflow = TRY(resolve_workflow(
      context, source.account, request.version ? fmt::format("{}@{}", name, *request.version) : name));
  const plan::Window window = TRY(find_window(
      context, request.completion_window.empty() ? source.completion_window : request.completion_window));
  Draft draft = TRY(draft_workflow(context, source.account, workflow, window));

  const std::set<std::string> from(request.from.begin(), request.from.end());
  for (const std::string& key : from) {
    const Result<int> step = find_step(*workflow.plan, key);
    if (!step) return fail(Fault::invalid, step.error().code, step.error().message, "from");
  }
  draft.row.steps_again.assign(from.begin(), from.end());
  draft.row.source = source.id;
  draft.row.job_id = source.job();
  draft.row.reuses_account = source.reuses_account;
  draft.row.max_cost = request.max_cost;
  const std::string answerers =
      engine::digest_of_answerers(engine::present_answerers(context.config, job.tools), *workflow.plan);
  draft.row.request_key =
      "rerun:" + to_hex(sha256(fmt::format("{} {} {} {} {}", workflow.id, draft.row.asset_version.value_or(0),
                                           window.name, answerers, fmt::join(from, " "))));
  return draft;
}

// One that was cancelled does not stand in the way of another. Nor does one that has ended, when a new one is
// asked for. One that is still running does, so that a request which is sent twice is not paid for twice.
std::optional<store::RunSet> find_rerun(store::Sql& sql, const store::RunSet& source, const Draft& draft,
                                        const RerunRequest& request) {
  std::optional<store::RunSet> earlier = find_successor(sql, source, draft.row.request_key.value_or(""));
  if (!earlier || earlier->cancelled_at || (request.is_new && earlier->ended_at)) return std::nullopt;
  return earlier;
}

Result<> visit_items(const Context& context, const Job& job, Rerunner& rerunner) {
  constexpr Id runs_in_page = 4096;
  const store::RunSet& origin = job.origin.row;
  for (Id first = origin.first_run; first <= origin.set_run(); first += runs_in_page) {
    const Id last = std::min(first + runs_in_page - 1, origin.set_run());
    const std::vector<Id> latest = TRY(context.database.read(
        [&](store::Sql& sql) { return store::latest_runs(sql, job.lineage, first, last); }));
    TRY(for_each_run(context, job.origin, first, last, [&](const store::StoredRun& old) {
      return rerunner.visit(old, latest[static_cast<std::size_t>(old.run.id - first)]);
    }));
  }
  return {};
}

}  // namespace

Result<Successor> rerun_run_set(const Context& context, Id account, Id run_set, const RerunRequest& request) {
  const Job job = TRY(open_finished_job(context, account, run_set));
  Draft draft = TRY(draft_rerun(context, job, request));
  SetBuilder builder(context, std::move(draft));
  auto earlier = TRY(context.database.read(
      [&](store::Sql& sql) { return find_rerun(sql, job.named, builder.draft(), request); }));
  if (earlier) return read_successor(context, *earlier, /*existing=*/true);
  TRY(check_versions(builder.draft(), request.expected));

  TRY(builder.begin(request.dry_run ? SetBuilder::Purpose::estimate : SetBuilder::Purpose::stage_and_estimate,
                    job.origin.row.total));
  Rerunner rerunner(job.origin, builder);
  TRY(visit_items(context, job, rerunner));
  const Json report = TRY(rerunner.finish());
  if (request.dry_run)
    return Successor{.source = run_set, .report = report, .reservation = builder.estimate().reservation};

  const Result<std::int64_t> accepted = builder.accept([&](store::Sql& sql) -> Result<> {
    earlier = find_rerun(sql, job.named, builder.draft(), request);
    if (earlier) return fail(Fault::conflict, "repeated", "The same rerun was accepted meanwhile.");
    store::write_note(sql, builder.set().key, builder.set().row.id, report);
    return {};
  });
  if (!accepted && !earlier) return Failure(accepted.error());
  return read_successor(context, earlier.value_or(builder.set().row), earlier.has_value());
}

}  // namespace otium::service
