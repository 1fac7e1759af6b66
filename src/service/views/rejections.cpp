#include "service/views/rejections.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "core/lists/task_list.h"
#include "plan/logic.h"
#include "service/ownership.h"
#include "service/views/footprint.h"
#include "service/views/run_reader.h"

namespace otium::service {
namespace {

constexpr std::size_t most_steps = 5;
constexpr std::int64_t most_runs = 500;
constexpr std::size_t most_bytes = std::size_t{32} << 20;
constexpr std::size_t most_answers_shown = 5;

plan::Step made_lenient(plan::Step step) {
  auto logic = std::make_shared<plan::Logic>(*step.logic);
  logic->is_lenient = true;
  step.logic = std::move(logic);
  return step;
}

class RejectionTally {
 public:
  RejectionTally(const core::Terms& terms, const store::StepCount& count)
      : terms_(terms), step_(count.step), lenient_(made_lenient(terms.step(step_))) {
    found_ = {.key = lenient_.key,
              .runs = count.runs,
              .can_repair = !lenient_.policy.feedback || lenient_.policy.max_attempts() == 1};
  }

  void add(store::StoredRun& stored) {
    if (!stored.run.input.is_null()) core::restore_elements(terms_, stored.run, step_);
    std::set<core::TaskId> curable;
    for (const auto& entry : stored.journal) {
      if (entry->task.step != step_ || entry->verdicts.is_null()) continue;
      if (is_cured_by_lenient(stored.run, *entry)) curable.insert(entry->task);
      if (entry->status == StepStatus::failed)
        add_last_try(stored.run, *entry, curable.contains(entry->task));
    }
  }

  StepRejections finish() && {
    for (auto& [text, answer] : answers_) found_.commonest.push_back(std::move(answer));
    std::ranges::stable_sort(found_.commonest, std::greater<>(), &RejectedAnswer::count);
    found_.commonest.resize(std::min(found_.commonest.size(), most_answers_shown));
    return std::move(found_);
  }

 private:
  static std::string_view code_of(const core::Entry& entry) { return entry.verdicts.at(0)["code"].text(); }

  bool is_cured_by_lenient(const core::Run& run, const core::Entry& entry) const {
    using Ending = core::Answer::Ending;
    const Ending ending = entry.label ? entry.label->ending : Ending::empty;
    return (ending == Ending::complete || (ending == Ending::truncated && lenient_.allow_truncated)) &&
           plan::judge_text(lenient_, run.scope(terms_, entry.task), entry.output.text());
  }

  void add_last_try(const core::Run& run, const core::Entry& entry, bool is_curable) {
    ++found_.examined;
    found_.truncated += code_of(entry) == "truncated" ? 1 : 0;
    found_.lenient += is_curable ? 1 : 0;
    found_.can_constrain |= code_of(entry) == "one_of" && !lenient_.response_schema;
    const std::string text = excerpt(trim(entry.output.text()));
    ++answers_.try_emplace(text, RejectedAnswer{text, 0, run.custom_id}).first->second.count;
  }

  const core::Terms& terms_;
  int step_;
  plan::Step lenient_;
  StepRejections found_;
  std::map<std::string, RejectedAnswer> answers_;
};

StepRejections tally(store::Sql& sql, const RunReader& reader, const store::StepCount& count) {
  const store::OpenSet& set = reader.set();
  RejectionTally tally(set.terms, count);
  const store::RunQuery query{.first = set.row.first_run,
                              .last = set.row.set_run(),
                              .limit = most_runs,
                              .ending = store::StepEnding{count.step, count.status, count.reason}};
  std::size_t bytes = 0;
  for (const Id id : store::select_runs(sql, set.row.id, query)) {
    std::optional<LoadedRun> run = reader.load(sql, id);
    if (!run || !run->damage.empty()) continue;
    tally.add(run->stored);
    if ((bytes += footprint_of(run->stored)) > most_bytes) break;
  }
  return std::move(tally).finish();
}

}  // namespace

Result<std::vector<StepRejections>> list_rejections(const Context& context, Id account, Id run_set) {
  return context.database.read([&](store::Sql& sql) -> Result<std::vector<StepRejections>> {
    const RunReader reader(context, sql, TRY(find_own_set(sql, account, run_set)));
    std::vector<StepRejections> steps;
    if (!reader.set().damage.empty()) return steps;
    std::vector<store::StepCount> counts = store::read_step_counts(sql, run_set);
    std::erase_if(counts, [&](const store::StepCount& count) {
      return count.status != StepStatus::failed || count.reason != Reason::invalid_output ||
             count.runs == 0 || reader.set().terms.step(count.step).kind != plan::StepKind::model;
    });
    std::ranges::stable_sort(counts, std::greater<>(), &store::StepCount::runs);
    counts.resize(std::min(counts.size(), most_steps));
    for (const store::StepCount& count : counts) {
      if (StepRejections step = tally(sql, reader, count); step.examined > 0)
        steps.push_back(std::move(step));
    }
    return steps;
  });
}

}  // namespace otium::service
