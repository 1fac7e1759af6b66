#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/run.h"

// The one rule for reuse. A stored answer serves a task when three things agree:
//
//   1. Who was asked: `AnswererId`.
//   2. What was asked: `RequestId`.
//   3. Whose it is, by the step's `reuse` key. The store finds the answers of the task's item, and under
//      `any` those of every item. Within an item, a step keeps to its own answers.
//
// Nothing else about the workflow matters, because a stored answer is judged anew whenever it is reused.
namespace otium::core {

// Who would be asked today.
struct Answerers {
  using ByName = std::map<std::string, std::vector<AnswererId>, std::less<>>;

  ByName products;  // the product's own model, and then its overflow's
  ByName tools;     // by endpoint

  // Who may answer the given attempt of a task, the usual one first. Empty for an unknown product or tool.
  std::span<const AnswererId> of(const Terms& terms, const Run& run, int step, int attempt) const;
};

// What the store has for one request. Every entry has a label.
struct StoredAnswers {
  Journal own;     // those that the task's item has had
  Journal shared;  // the others that were bought under `reuse: any`, labelled as borrowed
};

// Identifies the request of a task's first attempt, which must pass `plan::inspect`. Nullopt when its answer
// can never be reused, which is so for an ordinary line unless its temperature is 0.
std::optional<Digest> digest_of_task(const Terms& terms, const Run& run, TaskId task);

// Whether the step's answers serve every equal request, and not only their own item.
bool shares_answers(const Terms& terms, int step);

// Whether the store may have an answer for a task that has begun.
bool may_be_stored(const Terms& terms, const Run& run, TaskId task);

// Judges the `stored` answers for a ready task, and gives the entries of those that it takes, for a `Reused`
// event: the first that is accepted, after the rejected ones of its round. If none is accepted, the task
// takes the rejections of the latest round, and they count against its tries. Empty when it must ask.
std::vector<Entry> choose_answers(const Terms& terms, const Run& run, TaskId task,
                                  const StoredAnswers& stored, const Answerers& answerers);

}  // namespace otium::core
