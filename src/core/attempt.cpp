#include "core/attempt.h"

#include <fmt/core.h>

#include "base/text.h"

namespace otium::core {
namespace {

Json::Array with_feedback(Json::Array messages, const Entry& rejected) {
  std::string complaint = "That answer was rejected:\n";
  for (const Json& verdict : rejected.verdicts.elements()) {
    const std::string_view pointer = verdict["pointer"].text();
    complaint += fmt::format("- {}{}{}: expected {}\n", verdict["code"].text(), pointer.empty() ? "" : " at ",
                             pointer, verdict["expected"].text());
  }
  complaint += "Answer again, with that put right.";
  // Some chat templates demand that roles alternate, and some servers refuse a turn that is blank.
  std::string answer(trim(rejected.output.text()).empty() ? "(no answer)" : rejected.output.text());
  if (!messages.empty() && messages.back()["role"].text() == "assistant" &&
      messages.back()["content"].is_string()) {
    answer.insert(0, messages.back()["content"].text());  // the answer went on from this opening
    messages.pop_back();
  }
  messages.push_back(Json::object({{"role", "assistant"}, {"content", answer}}));
  messages.push_back(Json::object({{"role", "user"}, {"content", complaint}}));
  return messages;
}

auto rejection(std::string code, std::string expected) {
  return std::unexpected(plan::Verdicts{{.code = std::move(code), .expected = std::move(expected)}});
}

std::expected<Json, plan::Verdicts> validate_answer(const Terms& terms, const Run& run, TaskId task,
                                                    const Answer& answer) {
  if (terms.is_ordinary()) return Json();
  const plan::Step& step = terms.step(task.step);
  if (step.kind != plan::StepKind::model || step.is_embedding()) {
    auto value = parse_json(answer.text);
    if (!value && value.error().kind == JsonError::Kind::too_many_values)
      return rejection("not_json", fmt::format("at most {} JSON values and keys", max_json_values));
    if (!value) return rejection("not_json", "a JSON value");
    return plan::judge_value(step, run.scope(terms, task), *std::move(value));
  }
  switch (answer.ending) {
    case Answer::Ending::complete: break;
    case Answer::Ending::truncated:
      if (step.allow_truncated) break;
      return rejection("truncated", "an answer that ends within max_tokens");
    case Answer::Ending::truncated_in_thought:
      return rejection("truncated",
                       "an answer, but thinking used up max_tokens; raise max_tokens, or lower "
                       "--reasoning-effort (`reasoning_effort` in a product's `request`)");
    case Answer::Ending::refused:
      return rejection("refused", answer.filter.empty()
                                      ? "an answer, not a refusal"
                                      : fmt::format("an answer, not a refusal ({})", answer.filter));
    case Answer::Ending::unfinished:
      return rejection("unfinished",
                       answer.filter.empty()
                           ? "a complete answer"
                           : fmt::format("a complete answer, not finish_reason `{}`", answer.filter));
    case Answer::Ending::empty: return rejection("empty", "an answer with content");
    case Answer::Ending::malformed: return rejection("invalid_json", "JSON that fits the response format");
  }
  return plan::judge_text(step, run.scope(terms, task), answer.text);
}

}  // namespace

Json render_request(const Terms& terms, const Run& run, TaskId task, const Entry* previous) {
  if (terms.is_ordinary()) return run.input;
  const plan::Step& step = terms.step(task.step);
  Json body = plan::render(step, run.scope(terms, task));
  if (previous && step.kind == plan::StepKind::model && step.policy.feedback) {
    if (Json* messages = body.find("messages"); messages && messages->is_array())
      *messages = with_feedback(messages->elements(), *previous);
  }
  return body;
}

std::size_t bytes_of_instructions(const Json& body) {
  std::size_t bytes = body["instructions"].text().size();
  for (const Json& message : body["messages"].elements()) {
    if (message["role"].text() == "user") break;
    bytes += message["content"].text().size();
    for (const Json& part : message["content"].elements()) bytes += part["text"].text().size();
  }
  return bytes;
}

void judge(const Terms& terms, const Run& run, Answer answer, Entry& entry) {
  auto output = validate_answer(terms, run, entry.task, answer);
  entry.response = std::move(answer.response);
  if (output) {
    entry.output = *std::move(output);
    if (!terms.is_ordinary() && answer.text != entry.answer_text()) entry.text = std::move(answer.text);
    return;
  }
  entry.status = StepStatus::failed;
  entry.reason = Reason::invalid_output;
  entry.output = std::move(answer.text);
  for (const plan::Verdict& verdict : output.error()) entry.verdicts.push_back(verdict.to_json());
  entry.detail = output.error().front().describe();
}

}  // namespace otium::core
