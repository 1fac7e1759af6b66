#include "engine/shortcuts/row_features.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "backend/vectors.h"

namespace otium::engine {
namespace {

double logprob_of(const Json& token) { return std::min(token["logprob"].real().value_or(0), 0.0); }

// Each token is named with the one before it, since labels often begin alike.
void read_logprobs(const Json::Array& tokens, learning::Draft& draft) {
  if (tokens.empty()) return;
  double sum = 0;
  for (const Json& token : tokens) sum += logprob_of(token);
  draft.probability = static_cast<float>(std::exp(sum));
  const auto least_sure = std::ranges::min_element(tokens, {}, logprob_of);
  const std::string before(least_sure == tokens.begin() ? "" : (*std::prev(least_sure))["token"].text());
  for (const Json& other : (*least_sure)["top_logprobs"].elements())
    draft.alternatives.push_back(
        {before + std::string(other["token"].text()), static_cast<float>(std::exp(logprob_of(other)))});
}

learning::Draft read_draft(const core::Entry& entry, const Labels& labels) {
  learning::Draft draft{.text = entry.answer_text()};
  draft.label = labels.find(draft.text);
  const Json response = parse_json(entry.response).value_or(Json());
  read_logprobs(response["choices"].at(0)["logprobs"]["content"].elements(), draft);
  return draft;
}

}  // namespace

const core::Entry* find_last_attempt(const core::Journal& journal, int step) {
  for (const auto& entry : std::views::reverse(journal)) {
    if (entry->task.step == step && entry->has_answer_or_refusal()) return entry.get();
  }
  return nullptr;
}

learning::Features features_of_run(const core::Terms& terms, const core::Run& run,
                                   const core::Journal& journal, int step, const Labels& labels) {
  const plan::Shortcut& shortcut = terms.step(step).shortcut.value();
  learning::Features features =
      learning::features_of(plan::learned_text(terms.step(step), run.scope(terms, {step})));
  if (shortcut.embed_step)
    features.vector = backend::unpack_vector(run.result(*shortcut.embed_step).output.text());
  const core::Entry* draft = shortcut.draft_step ? find_last_attempt(journal, *shortcut.draft_step) : nullptr;
  if (draft && draft->status == StepStatus::succeeded)
    learning::add_draft(features, read_draft(*draft, labels));
  return features;
}

}  // namespace otium::engine
