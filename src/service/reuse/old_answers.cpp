#include "service/reuse/old_answers.h"

#include <map>

#include "backend/simulated_reply.h"
#include "core/lists/task_list.h"
#include "engine/spending/answerers.h"
#include "service/reuse/item_identity.h"
#include "store/retention.h"
#include "store/set_input.h"
#include "store/tables/journal.h"
#include "store/tables/run_queries.h"
#include "store/tables/runs.h"

namespace otium::service {
namespace {

using Ending = core::Answer::Ending;

bool is_unlabelled_answer(const core::Terms& terms, const core::Entry& entry) {
  const plan::Step& step = terms.step(entry.task.step);
  if (entry.label || entry.task.is_element() != step.has_elements()) return false;
  return entry.status == StepStatus::succeeded || (entry.attempt && entry.reason == Reason::invalid_output);
}

// Puts back the answer's text where its output does not spell it, and gives how it ended.
Ending recover_answer(const plan::Step& step, core::Entry& entry) {
  const bool was_accepted = entry.status == StepStatus::succeeded;
  if (step.kind == plan::StepKind::tool || step.kind == plan::StepKind::external) {
    if (was_accepted && entry.output.is_string()) entry.text = entry.output.dump();
    return Ending::complete;
  }
  if (step.kind == plan::StepKind::passthrough) return Ending::complete;
  const Json response = parse_json(entry.response, store::max_stored_depth).value_or(Json());
  const Json& choice = response["choices"].at(0);
  const std::string_view text = choice["message"]["content"].text();
  if (was_accepted && text != entry.answer_text()) entry.text = text;
  const std::string_view verdict = entry.verdicts.at(0)["code"].text();
  if (verdict == "refused") return Ending::refused;
  if (verdict == "empty") return Ending::empty;
  return verdict == "truncated" || choice["finish_reason"].text() == "length" ? Ending::truncated
                                                                              : Ending::complete;
}

// The request of each task of the step, by element. Without for_each there is one, and it is at 0.
std::map<int, core::RequestId> requests_of_step(const core::Terms& terms, core::Run& run, int index) {
  const plan::Step& step = terms.step(index);
  core::restore_elements(terms, run, index);
  std::map<int, core::RequestId> requests;
  std::map<Digest, int> copies;
  const int tasks = step.has_elements() ? static_cast<int>(run.progress_of(index).elements.size()) : 1;
  for (int element = 0; element < tasks; ++element) {
    const core::TaskId task{index, step.has_elements() ? element : core::TaskId::whole_step};
    if (!plan::inspect(step, run.scope(terms, task))) continue;
    if (const std::optional<Digest> digest = core::digest_of_task(terms, run, task)) {
      requests[element] = {*digest, step.reuse == plan::Reuse::any ? 0 : copies[*digest]++};
    }
  }
  return requests;
}

class Labeller {
 public:
  Labeller(const Context& context, const OldAnswers& which) : context_(context), which_(which) {}

  Result<> label_set(const store::RunSet& row) {
    const store::OpenSet set = TRY(context_.database.read([&](store::Sql& sql) {
      store::OpenSet opened = store::open_set(sql, context_.vault, row);
      answerers_ =
          engine::present_answerers(context_.config, store::list_tools(sql, row.account, opened.key));
      return opened;
    }));
    for (Id first = row.first_run; first <= row.set_run();) {
      first = TRY(context_.database.write([&](store::Sql& sql) { return label_page(sql, set, first); }));
    }
    return {};
  }

 private:
  // Gives the run at which the next page begins.
  Id label_page(store::Sql& sql, const store::OpenSet& set, Id first) {
    sql.lock("retention", set.row.id);
    if (!store::has_content(sql, set.row)) return set.row.set_run() + 1;
    const Id last = store::end_of_page(sql, first, set.row.set_run());
    ItemNamer namer(set.key, *set.terms.plan);
    store::KnownItemWriter items;
    std::vector<std::pair<Id, core::Entry>> labelled;
    for (store::StoredRun& stored : store::read_runs(sql, set, first, last)) {
      core::Run& run = stored.run;
      if (run.is_set_run) {
        run.input = store::gather_set_input(sql, set);
      } else if (!set.terms.is_ordinary() && run.input_problem.empty()) {
        // Whether the user gave the id is not known. If not, the row will count as one that has gone.
        const store::ItemHashes hashes = namer.name({.custom_id = run.custom_id, .input = run.input});
        if (which_.joins_items) run.item = items_by_name_.try_emplace(hashes.name, run.item).first->second;
        items.add(run.id, {hashes, run.item});
      }
      label_run(set, stored, labelled);
    }
    store::forget_items(sql, first, last);
    items.insert(sql);
    store::store_labels(sql, set, labelled);
    return last + 1;
  }

  // A copy gets the round 0, so that what the item bought itself comes first. The release gave equal rows
  // copies of one answer in place of their own, and this gives them their own again.
  void label_run(const store::OpenSet& set, store::StoredRun& stored,
                 std::vector<std::pair<Id, core::Entry>>& labelled) const {
    std::map<int, std::map<int, core::RequestId>> requests;  // by step
    for (const auto& old : stored.journal) {
      if (!is_unlabelled_answer(set.terms, *old)) continue;
      const int index = old->task.step;
      if (!requests.contains(index)) requests[index] = requests_of_step(set.terms, stored.run, index);
      const auto request = requests[index].find(std::max(old->task.element, 0));
      const std::optional<core::AnswererId> answerer = answerer_of(set, stored.run, *old);
      if (request == requests[index].end() || !answerer) continue;
      core::Entry& entry = labelled.emplace_back(stored.run.item, *old).second;
      entry.label = {.request = request->second,
                     .answerer = *answerer,
                     .step = set.terms.step(index).request_digest,
                     .round = entry.inherited_from == 0 ? set.row.id : 0,
                     .ending = recover_answer(set.terms.step(index), entry)};
    }
  }

  std::optional<core::AnswererId> answerer_of(const store::OpenSet& set, const core::Run& run,
                                              const core::Entry& entry) const {
    if (entry.attempt && !entry.attempt->product.empty()) {
      if (const auto known =
              which_.answerer ? which_.answerer(set.row.id, entry.attempt->product) : std::nullopt)
        return known;
      if (entry.attempt->model == backend::simulated_name) return engine::simulated_answerer();
    }
    const auto today =
        answerers_.of(set.terms, run, entry.task.step, entry.attempt ? entry.attempt->number : 1);
    return today.empty() ? std::nullopt : std::optional(today.front());
  }

  const Context& context_;
  const OldAnswers& which_;
  core::Answerers answerers_;
  boost::unordered_flat_map<std::int64_t, Id> items_by_name_;
};

}  // namespace

Result<> label_old_answers(const Context& context, const OldAnswers& which) {
  const std::vector<store::RunSet> sets = TRY(context.database.read([&](store::Sql& sql) {
    return store::select_run_sets(sql, R"(account_id = $1 AND has_labels = 0 AND content_deleted_at IS NULL
                                          AND $2 IN (0, coalesce(job_id, id)) ORDER BY id)",
                                  {which.account, which.job.value_or(0)});
  }));
  Labeller labeller(context, which);
  for (const store::RunSet& set : sets) {
    // Damage to an old run set costs a new one its answers, and no more.
    if (Result<> done = labeller.label_set(set); !done && done.error().code != store::store_damaged)
      return done;
    TRY(context.database.write([&](store::Sql& sql) { store::mark_labelled(sql, set.id); }));
  }
  return {};
}

}  // namespace otium::service
