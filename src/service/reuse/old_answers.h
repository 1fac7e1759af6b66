#pragma once

#include <functional>

#include "core/answer.h"
#include "service/context.h"

// Format 1 stored answers without saying what had been asked, or of whom. Working that out means rendering
// every request again, so it is done for a run set only when something first wants to reuse its answers.
namespace otium::service {

struct OldAnswers {
  Id account = 0;
  std::optional<Id> job;  // absent: those of all the account's jobs
  // Who answered a product in a run set, where the caller knows. Otherwise it is taken to be whoever would
  // today, unless the reply shows that it was simulated.
  std::function<std::optional<core::AnswererId>(Id run_set, std::string_view product)> answerer;
  bool joins_items = false;  // rows with the same id are one item in every run set, as they are for `exec`
};

// Makes them findable. It works in short transactions, and may be interrupted or run twice at once.
Result<> label_old_answers(const Context& context, const OldAnswers& which);

}  // namespace otium::service
