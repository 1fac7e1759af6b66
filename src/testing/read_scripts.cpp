#include <algorithm>

#include <fmt/core.h>

#include "testing/sections.h"

namespace otium::testing {
namespace {

using Ending = core::Answer::Ending;

// The reasons for which a call of this step can fail. A scripted error that names none of them gets the
// first.
std::vector<Reason> failures_of(const plan::Step& step) {
  if (step.kind == plan::StepKind::tool) return {Reason::tool_refused};
  if (step.kind == plan::StepKind::external) return {Reason::external_timeout};
  return {Reason::backend_error, Reason::backend_refused, Reason::context_overflow};
}

engine::Scripted read_error(const Field& field, const plan::Step& step) {
  const std::string text = field.text().value_or("");
  const std::vector<Reason> possible = failures_of(step);
  const Reason reason = parse_reason(text).value_or(possible.front());
  if (!std::ranges::contains(possible, reason)) {
    field.report("bad_value",
                 fmt::format("no call of `{}` can end as `{}`; write `{}`, or script the `output` "
                             "that leads there",
                             step.key, text, name_of(possible.front())));
  }
  if (step.kind == plan::StepKind::external) return engine::Silence{};
  return core::Refusal{.reason = reason, .detail = text};
}

std::string text_of(const yaml::Node& answer) {
  return answer.is_scalar() ? answer.text : answer.to_json().dump();
}

core::Answer read_answer(const Field& field, const plan::Step& step) {
  const yaml::Node& output = *field["output"].node();
  if (step.kind != plan::StepKind::model || step.is_embedding()) return {.text = output.to_json().dump()};
  if (output.is_null()) return {.ending = Ending::empty};
  return {.ending = field["truncated"].flag().value_or(false) ? Ending::truncated : Ending::complete,
          .text = text_of(output)};
}

// Whether `field` has exactly one of the `forms`, which are all its keys but `truncated`.
bool has_one_form(const Field& field, const plan::Step& step, std::vector<std::string> forms) {
  if (step.kind == plan::StepKind::model) forms.insert(forms.end(), {"refusal", "truncated"});
  if (!field.node()->is_mapping() || field.node()->entries.empty()) {
    field.expect("a script, such as { output: Some text }");
    return false;
  }
  const std::vector<Field> entries = field.entries();
  const auto is_known = [&](const Field& entry) {
    return entry.key_choice(forms, "unknown_key").has_value();
  };
  if (std::ranges::count_if(entries, is_known) < std::ssize(entries)) return false;
  const bool is_truncated = field["truncated"].node() != nullptr;
  if (is_truncated ? entries.size() == 2 && field["output"].node() : entries.size() == 1) return true;
  field.report_key("bad_value", is_truncated ? "`truncated` goes with `output` alone"
                                             : fmt::format("give `{}` or `{}`, not both", entries[0].key(),
                                                           entries[1].key()));
  return false;
}

engine::Scripted read_reply(const Field& field, const plan::Step& step) {
  if (field["output"].node()) return read_answer(field, step);
  if (field["error"].node()) return read_error(field["error"], step);
  return core::Answer{.ending = Ending::refused, .text = field["refusal"].text().value_or("")};
}

std::vector<Field> read_list(const Field& field) {
  if (!field.node()->elements.empty()) return field.elements();
  field.expect("a list, such as [{ output: first }, { output: second }]");
  return {};
}

Replies read_replies(const Field& field, const plan::Step& step) {
  if (!field["attempts"].node()) return {.attempts = {read_reply(field, step)}, .repeats = true};
  Replies replies;
  const std::vector<Field> attempts = read_list(field["attempts"]);
  for (const Field& attempt : attempts) {
    if (!has_one_form(attempt, step, {"output", "error"})) continue;
    // The engine repeats a call after a transient error, which does not count as an attempt.
    const yaml::Node* error = attempt["error"].node();
    if (error && !parse_reason(error->text) && &attempt != &attempts.back()) continue;
    replies.attempts.push_back(read_reply(attempt, step));
  }
  return replies;
}

Script read_script(const Field& field, const plan::Step& step) {
  std::vector<std::string> forms{"output", "error", "attempts"};
  if (step.kind == plan::StepKind::value) {
    field.report_key("bad_value", fmt::format("`{}` makes no call, so it takes no script; check it under "
                                              "`expect.outputs`",
                                              step.key));
    return {};
  }
  if (step.has_elements()) forms.emplace_back("elements");
  if (step.shortcut) forms.emplace_back("learned");
  if (!has_one_form(field, step, forms)) return {};
  if (const yaml::Node* learned = field["learned"].node()) return {.learned = text_of(*learned)};
  if (!field["elements"].node()) return {.elements = {read_replies(field, step)}, .repeats = true};
  Script script;
  for (const Field& element : read_list(field["elements"])) {
    if (has_one_form(element, step, {"output", "error", "attempts"})) {
      script.elements.push_back(read_replies(element, step));
    }
  }
  return script;
}

}  // namespace

Scripts read_scripts(const Field& nodes, const StepNames& names) {
  Scripts scripts;
  for (const Field& entry : nodes.entries()) {
    if (const auto step = names.of_key(entry)) scripts[*step] = read_script(entry, names.step(*step));
  }
  return scripts;
}

}  // namespace otium::testing
