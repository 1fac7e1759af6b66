#include "service/submit/continuation.h"

#include <map>
#include <set>

#include <fmt/core.h>

#include "service/ownership.h"
#include "service/submit/predecessor.h"
#include "store/tables/run_queries.h"

namespace otium::service {
namespace {

// What is asked for: a whole run set, or one of its runs.
struct Remainder {
  store::OpenSet source;
  std::optional<Id> only;
  std::set<Id> continued_alone;  // runs that have a continuation of their own
  bool only_set_steps = false;   // every item succeeded, so all are carried over for the set steps to read
};

std::string continuation_key(std::optional<Id> only) { return fmt::format("continue:{}", only.value_or(0)); }

std::optional<store::RunSet> find_continuation(store::Sql& sql, const store::RunSet& source,
                                               std::optional<Id> only) {
  if (auto own = find_successor(sql, source, continuation_key(only)); own || !only) return own;
  const std::optional<core::StatusAndOutcome> status = store::find_run_status(sql, *only);
  if (status && status->first == core::RunStatus::succeeded) return std::nullopt;
  return find_successor(sql, source, continuation_key({}));
}

std::set<Id> runs_continued_alone(store::Sql& sql, const store::RunSet& source) {
  std::set<Id> runs;
  for (const store::RunSet& successor : store::select_run_sets(
           sql, "account_id = $1 AND source_run_set_id = $2 AND total = 1", {source.account, source.id})) {
    const std::optional<Id> run = store::find_source_of_run(sql, successor.first_run);
    if (run && successor.request_key == continuation_key(run)) runs.insert(*run);
  }
  return runs;
}

Failure nothing_to_continue(std::string message) {
  return fail(Fault::conflict, "nothing_to_continue", std::move(message));
}

Result<> check_one_run(store::Sql& sql, Id run) {
  const core::RunStatus status = store::find_run_status(sql, run).value_or(core::StatusAndOutcome{}).first;
  if (!has_ended(status))
    return fail(Fault::conflict, "still_running", "This run has not ended. Wait for it, or cancel it.");
  if (status == core::RunStatus::succeeded) return nothing_to_continue("This run succeeded.");
  return {};
}

Result<Remainder> find_remainder(const Context& context, store::Sql& sql, const store::RunSet& set,
                                 std::optional<Id> only) {
  Remainder remainder{.source = store::open_set(sql, context.vault, set), .only = only};
  if (only) {
    TRY(check_one_run(sql, *only));
  } else {
    if (!set.ended_at)
      return fail(Fault::conflict, "still_running", "This run set has not ended. Wait for it, or cancel it.");
    remainder.continued_alone = runs_continued_alone(sql, set);
    const std::int64_t unfinished =
        set.total - store::read_run_counts(sql, set.id).with(core::RunStatus::succeeded);
    remainder.only_set_steps =
        unfinished == 0 && remainder.source.terms.plan->has_set_steps() &&
        store::find_run_status(sql, set.set_run()).value_or(core::StatusAndOutcome{}).first !=
            core::RunStatus::succeeded;
    if (unfinished == std::ssize(remainder.continued_alone) && !remainder.only_set_steps) {
      return nothing_to_continue(unfinished == 0 ? "Every item succeeded."
                                                 : "Each item that did not succeed was continued already.");
    }
  }
  TRY(require_content(sql, set));
  if (const store::Pins pins = store::read_pins(sql, set); pins.assets_purged) {
    return fail(
        Fault::conflict, "content_purged",
        fmt::format("This run set renders from {}@{}, which is purged. A rerun uses the newest assets.",
                    pins.asset_bundle.value_or(""), pins.asset_version.value_or(0)));
  }
  return remainder;
}

// Stages the runs of a continuation, and counts what they take over and what they will do again.
class Continuer {
 public:
  Continuer(const Remainder& remainder, SetBuilder& builder) : remainder_(remainder), builder_(builder) {}

  Result<> visit(const store::StoredRun& old) {
    std::vector<Reason> reasons;
    reasons.reserve(old.run.results.size());
    for (const StepResult& result : old.run.results) reasons.push_back(result.reason);
    if (old.run.is_set_run) {
      core::Run unstarted{.is_set_run = true};
      unstarted.results = old.run.results;
      for (StepResult& result : unstarted.results) {
        if (result.disposition() == Disposition::degraded) result = {};
      }
      count(reasons, unstarted);
      return {};
    }
    if (remainder_.continued_alone.contains(old.run.id)) return {};
    return builder_.add_again(
        old, old.run.id, old.run.input_problem,
        [this, reasons = std::move(reasons)](const core::Run& run) { count(reasons, run); });
  }

  Json report() const {
    Json::Array again;
    std::int64_t rerunning = 0;
    for (const auto& [way, runs] : again_) {
      rerunning += runs;
      again.push_back(Json::object(
          {{"node_key", terms().step(way.first).key}, {"reason", name_of(way.second)}, {"runs", runs}}));
    }
    return Json::object(
        {{"runs", builder_.runs()},
         {"inherited_nodes", inherited_},
         {"rerunning_nodes", rerunning},
         {"skipped_runs", remainder_.only ? 0 : remainder_.source.row.total - builder_.runs()},
         {"rerun", std::move(again)}});
  }

 private:
  const core::Terms& terms() const { return remainder_.source.terms; }

  // `reasons` says how each step had ended.
  void count(const std::vector<Reason>& reasons, const core::Run& run) {
    for (int step = 0; step < terms().step_count(); ++step) {
      if (!run.has_step(terms().step(step))) continue;
      if (run.result(step).status == StepStatus::succeeded) {
        ++inherited_;
      } else if (run.result(step).status != StepStatus::skipped) {
        ++again_[{step, reasons[static_cast<std::size_t>(step)]}];
      }
    }
  }

  const Remainder& remainder_;
  SetBuilder& builder_;

  std::int64_t inherited_ = 0;
  std::map<std::pair<int, Reason>, std::int64_t> again_;
};

// Runs that succeeded are not read at all, so that a few failures in a large set are quick to continue.
Result<> visit_remainder(const Context& context, const Remainder& remainder, Continuer& continuer) {
  const store::RunSet& source = remainder.source.row;
  const auto visit = [&](Id first, Id last) {
    return for_each_run(context, remainder.source, first, last,
                        [&](const store::StoredRun& old) { return continuer.visit(old); });
  };
  if (remainder.only) return visit(*remainder.only, *remainder.only);
  if (remainder.only_set_steps) return visit(source.first_run, source.set_run());
  Id next = source.first_run;
  const auto find_next = [&](store::Sql& sql) {
    return store::find_unsuccessful_runs(sql, next, source.last_item());
  };
  while (const auto stretch = TRY(context.database.read(find_next))) {
    TRY(visit(stretch->first, stretch->second));
    next = stretch->second + 1;
  }
  return {};
}

// Nullopt when another request continued some of the same runs meanwhile.
Result<std::optional<Successor>> make_continuation(const Context& context, const Remainder& remainder,
                                                   const ContinueRequest& request) {
  const store::RunSet& source = remainder.source.row;
  const plan::Window window = TRY(find_window(
      context, request.completion_window.empty() ? source.completion_window : request.completion_window));
  Draft draft = TRY(draft_again(context, remainder.source, window));
  draft.row.request_key = continuation_key(remainder.only);
  draft.row.max_cost = request.max_cost;
  SetBuilder builder(context, std::move(draft));
  TRY(builder.begin(request.dry_run ? SetBuilder::Purpose::estimate : SetBuilder::Purpose::stage,
                    remainder.only ? 1 : source.total));
  Continuer continuer(remainder, builder);
  TRY(visit_remainder(context, remainder, continuer));
  TRY(builder.finish());
  if (request.dry_run) {
    const estimate::Totals totals = builder.estimate().totals;
    return Successor{
        .source = source.id,
        .report = continuer.report().set("estimated_cost_usd", totals.serialize_cost(totals.p50_cost)),
        .reservation = builder.estimate().reservation};
  }

  bool overtaken = false;
  const Result<std::int64_t> accepted = builder.accept([&](store::Sql& sql) -> Result<> {
    overtaken = find_continuation(sql, source, remainder.only) ||
                (!remainder.only && runs_continued_alone(sql, source) != remainder.continued_alone);
    if (overtaken) return fail(Fault::conflict, "repeated", "The same runs were continued meanwhile.");
    store::write_note(sql, builder.set().key, builder.set().row.id, continuer.report());
    return {};
  });
  if (overtaken) return std::nullopt;
  if (!accepted) return Failure(accepted.error());
  return TRY(read_successor(context, builder.set().row, /*existing=*/false));
}

Result<Successor> continue_remainder(const Context& context, const store::RunSet& source,
                                     std::optional<Id> only, const ContinueRequest& request) {
  // Each further round means that another request has succeeded, so this ends.
  while (true) {
    std::optional<Remainder> remainder;
    const auto earlier =
        TRY(context.database.read([&](store::Sql& sql) -> Result<std::optional<store::RunSet>> {
          if (auto found = find_continuation(sql, source, only)) return found;
          remainder = TRY(find_remainder(context, sql, source, only));
          return std::nullopt;
        }));
    if (earlier) {
      Successor found = TRY(read_successor(context, *earlier, /*existing=*/true));
      if (request.dry_run) found.report.set("estimated_cost_usd", 0);  // asking again starts nothing
      return found;
    }
    if (auto made = TRY(make_continuation(context, *remainder, request))) return *std::move(made);
  }
}

}  // namespace

Result<Successor> continue_run_set(const Context& context, Id account, Id run_set,
                                   const ContinueRequest& request) {
  const store::RunSet source =
      TRY(context.database.read([&](store::Sql& sql) { return find_own_set(sql, account, run_set); }));
  return continue_remainder(context, source, std::nullopt, request);
}

Result<Successor> continue_run(const Context& context, Id account, Id run, const ContinueRequest& request) {
  const store::RunSet source =
      TRY(context.database.read([&](store::Sql& sql) { return find_own_set_of_run(sql, account, run); }));
  // The set run cannot go on without its items.
  return continue_remainder(context, source, run == source.set_run() ? std::nullopt : std::optional(run),
                            request);
}

}  // namespace otium::service
