#include "core/reuse.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>

#include "core/attempt.h"

namespace otium::core {
namespace {

using Candidates = std::vector<const Entry*>;

// A person's answer has no attempt, and counts as the first.
int number_of(const Entry& entry) { return entry.attempt ? entry.attempt->number : 1; }

bool is_first_try(const Entry* entry) { return number_of(*entry) == 1; }

// Two steps of one item may send equal requests on purpose, to draw two samples, so each takes only what is
// labelled as its own. An edit changes a step's label even when it leaves the request as it was. A step with
// no first try of its own therefore adopts the answers of one step that the plan no longer has.
void keep_answers_of_step(Candidates& candidates, const Terms& terms, const Run& run, int step) {
  const std::uint64_t own = terms.step(step).request_digest;
  const auto is_own = [&](const Entry* entry) { return entry->label->step == own; };
  const auto is_unclaimed = [&](const Entry* entry) {
    return !std::ranges::contains(terms.plan->steps, entry->label->step, &plan::Step::request_digest) &&
           !std::ranges::contains(run.reused_answers, entry->label->origin);
  };
  std::uint64_t adopted = own;
  if (std::ranges::none_of(candidates, [&](const Entry* one) { return is_own(one) && is_first_try(one); })) {
    const auto orphan = std::ranges::find_if(candidates, is_unclaimed);
    if (orphan != candidates.end()) adopted = (*orphan)->label->step;
  }
  std::erase_if(candidates, [&](const Entry* one) { return !is_own(one) && one->label->step != adopted; });
}

// A fallback's answers serve only a request that the step's own model has been asked.
void keep_answers_from(Candidates& candidates, std::span<const AnswererId> own,
                       std::span<const AnswererId> fallback, bool has_asked) {
  const auto is_from = [](std::span<const AnswererId> answerers, const Entry* entry) {
    return std::ranges::contains(answerers, entry->label->answerer);
  };
  has_asked |= std::ranges::any_of(candidates, [&](const Entry* entry) { return is_from(own, entry); });
  std::erase_if(candidates, [&](const Entry* entry) {
    return !is_from(own, entry) && !(has_asked && is_from(fallback, entry));
  });
}

// The tries of each round in their order, and the latest round first. But what the run set's source knew
// comes before what was bought after it, so that a continuation or a rerun keeps the source's results.
Candidates in_judging_order(const Journal& answers, const ReuseRules& rules) {
  Candidates ordered;
  for (const auto& entry : answers) ordered.push_back(entry.get());
  std::ranges::stable_sort(ordered, {}, [&](const Entry* entry) {
    const Id round = entry->label->round;
    return std::tuple(rules.source_set != 0 && round > rules.source_set, -round, number_of(*entry));
  });
  return ordered;
}

Candidates find_candidates(const Terms& terms, const Run& run, TaskId task, const StoredAnswers& stored,
                           const Answerers& answerers) {
  const plan::Step& step = terms.step(task.step);
  const ReuseRules& rules = terms.reuse;
  Candidates candidates = in_judging_order(stored.own, rules);
  std::ranges::copy(in_judging_order(stored.shared, rules), std::back_inserter(candidates));

  const bool is_shared = shares_answers(terms, task.step);
  const bool must_be_fresh =
      step.reuse == plan::Reuse::never || std::ranges::contains(rules.forced, step.key);
  std::erase_if(candidates, [&](const Entry* entry) {
    const AnswerLabel& label = *entry->label;
    return label.request != run.task(task).request || (label.is_borrowed && !is_shared) ||
           (must_be_fresh && label.round < rules.first_set);
  });
  keep_answers_from(candidates, answerers.of(terms, run, task.step, 1),
                    answerers.of(terms, run, task.step, step.policy.max_attempts()),
                    run.task(task).attempts > 0);
  if (!is_shared) keep_answers_of_step(candidates, terms, run, task.step);
  return candidates;
}

// A stored answer as an entry of this task, judged by the step as it is today.
Entry judge_again(const Terms& terms, const Run& run, TaskId task, const Entry& stored) {
  Entry entry{.task = task,
              .inherited_from = stored.inherited_from != 0 ? stored.inherited_from : stored.run,
              .attempt = stored.attempt,
              .label = stored.label};
  entry.label->step = terms.step(task.step).request_digest;
  judge(terms, run,
        {.ending = stored.label->ending, .text = stored.answer_text(), .response = stored.response}, entry);
  return entry;
}

// Of `judged`, the tries of one round that the task has yet to count.
std::vector<Entry> new_tries_of(Id round, std::vector<Entry> judged, int attempts) {
  std::vector<Entry> tries;
  for (Entry& entry : judged) {
    if (entry.label->round != round) continue;
    const bool is_accepted = entry.status == StepStatus::succeeded;
    if (!is_accepted && (!entry.attempt || entry.attempt->number <= attempts)) continue;
    if (entry.attempt) attempts = entry.attempt->number = std::max(entry.attempt->number, attempts + 1);
    tries.push_back(std::move(entry));
  }
  return tries;
}

// These digests are stored, so what goes into them must never change.
Digest digest_of_request(const plan::Step& step, const Json& request) {
  std::string text;
  text.reserve(1024);
  if (step.kind == plan::StepKind::tool || step.kind == plan::StepKind::external) {
    append_quoted(text, step.tool_name);
    request.dump_to(text);
    return digest_of(text);
  }

  // The order of a body's fields means nothing to a model, and `model` is part of who was asked.
  std::vector<const Json::Member*> fields;
  for (const Json::Member& field : request.members()) {
    if (field.first != "model") fields.push_back(&field);
  }
  std::ranges::sort(fields, {}, [](const Json::Member* field) { return std::string_view(field->first); });
  text += plan::path_of(step.endpoint);
  for (const Json::Member* field : fields) {
    append_quoted(text, field->first);
    field->second.dump_to(text);
  }
  if (step.response_schema) step.response_schema->dump_to(text);
  return digest_of(text);
}

}  // namespace

std::span<const AnswererId> Answerers::of(const Terms& terms, const Run& run, int step, int attempt) const {
  static constexpr std::array<AnswererId, 1> anybody{};
  const auto named = [](const ByName& known, std::string_view name) {
    const auto found = known.find(name);
    return found == known.end() ? std::span<const AnswererId>() : found->second;
  };
  const plan::Step& asking = terms.step(step);
  switch (asking.kind) {
    case plan::StepKind::model: return named(products, asking.product_for(attempt));
    case plan::StepKind::passthrough: return named(products, run.input["model"].text());
    case plan::StepKind::tool: return named(tools, asking.tool_endpoint);
    case plan::StepKind::external:
    case plan::StepKind::value: break;
  }
  return anybody;
}

std::optional<Digest> digest_of_task(const Terms& terms, const Run& run, TaskId task) {
  if (const auto& last = run.task(task).last; last && last->label) return last->label->request.digest;
  const plan::Step& step = terms.step(task.step);
  if (!terms.is_ordinary()) return digest_of_request(step, render_request(terms, run, task, nullptr));
  if (run.input["temperature"].real() != 0) return std::nullopt;
  return digest_of_request(step, run.input);
}

bool shares_answers(const Terms& terms, int step) {
  return terms.is_ordinary() ? terms.reuse.spans_account : terms.step(step).reuse == plan::Reuse::any;
}

bool may_be_stored(const Terms& terms, const Run& run, TaskId task) {
  return run.task(task).request && (run.has_past || shares_answers(terms, task.step));
}

std::vector<Entry> choose_answers(const Terms& terms, const Run& run, TaskId task,
                                  const StoredAnswers& stored, const Answerers& answerers) {
  const int attempts = run.task(task).attempts;
  std::vector<Entry> judged;
  Id latest_round = 0;
  for (const Entry* candidate : find_candidates(terms, run, task, stored, answerers)) {
    const Id round = candidate->label->round;
    if (judged.emplace_back(judge_again(terms, run, task, *candidate)).status == StepStatus::succeeded) {
      return new_tries_of(round, std::move(judged), attempts);
    }
    latest_round = std::max(latest_round, round);
  }

  std::vector<Entry> rejections = new_tries_of(latest_round, std::move(judged), attempts);
  const bool leaves_no_try =
      !rejections.empty() && number_of(rejections.back()) >= terms.step(task.step).policy.max_attempts();
  // A round that this set has finished is its own try at the task, even if an earlier set began it.
  const bool starts_over = leaves_no_try && terms.reuse.retries_failures && attempts == 0 &&
                           rejections.back().inherited_from < terms.reuse.first_run;
  if (starts_over) return {};
  return rejections;
}

}  // namespace otium::core
