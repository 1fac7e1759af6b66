#include "testing/compare.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/pointer.h"
#include "base/text.h"
#include "testing/prompt.h"

namespace otium::testing {
namespace {

constexpr std::size_t most_differences = 50;
constexpr std::size_t shown_value_bytes = 160;
constexpr std::size_t shown_prompt_bytes = 2000;

std::string show_value(const Json* value) {
  return value ? excerpt(value->dump(), shown_value_bytes) : "nothing";
}

// From a little before the byte `offset`, so that long texts are shown where it matters.
std::string show_around(std::string_view text, std::size_t offset) {
  std::size_t start = offset - std::min(offset, shown_value_bytes / 3);
  while (start > 0 && (static_cast<unsigned char>(text[start]) & 0xC0U) == 0x80U) --start;
  return Json((start > 0 ? "…" : "") + excerpt(text.substr(start), shown_value_bytes)).dump();
}

std::string show_ending(StepStatus status, std::optional<Reason> reason) {
  if (!reason || reason == Reason::ok) return std::string(name_of(status));
  return fmt::format("{} ({})", name_of(status), name_of(*reason));
}

std::string show_ending(const ObservedStep& step) {
  return show_ending(step.result.status, step.result.reason) +
         (step.detail.empty() ? "" : ": " + step.detail);
}

class Comparison {
 public:
  void begin_run(std::string label) { label_ = std::move(label); }

  void differs(std::string_view sentence) {
    if (differences_.size() < most_differences) differences_.push_back(label_ + std::string(sentence));
  }

  void check_ending(const Expectation& expect, const ObservedRun& run) {
    const auto check = [&](std::string_view what, auto expected, auto actual) {
      if (!expected || expected == actual) return;
      const auto failed = std::ranges::find(run.steps, StepStatus::failed,
                                            [](const ObservedStep& step) { return step.result.status; });
      differs(fmt::format(
          "{}: expected {}, got {}{}", what, name_of(*expected), name_of(actual),
          failed == run.steps.end() ? "" : fmt::format("; `{}` {}", failed->key, show_ending(*failed))));
    };
    check("status", expect.status, run.status);
    check("outcome", expect.outcome, run.outcome);
  }

  void check_steps(const Expectation& expect, const ObservedRun& run) {
    for (const ObservedStep& step : run.steps) {
      if (expect.steps.contains(step.index)) check_step(expect.steps.at(step.index), step);
    }
    if (expect.rows && !run.is_set_run) check_value("rows", "", &*expect.rows, &run.rows);
  }

  std::vector<std::string> differences() && { return std::move(differences_); }

 private:
  void check_step(const StepExpectation& expect, const ObservedStep& step) {
    if (expect.status && (expect.status != step.result.status ||
                          expect.reason.value_or(step.result.reason) != step.result.reason)) {
      differs(fmt::format("`{}`: expected {}, got {}", step.key, show_ending(*expect.status, expect.reason),
                          show_ending(step)));
    }
    if (expect.attempts && expect.attempts != step.attempts) {
      differs(fmt::format("`{}` attempts: expected {}, got {}", step.key, *expect.attempts, step.attempts));
    }
    if (expect.output) check_output(*expect.output, step);
    if (!expect.contains.empty() || !expect.not_contains.empty()) check_prompt(expect, step);
  }

  void check_output(const ExpectedOutput& expected, const ObservedStep& step) {
    if (step.result.status != StepStatus::succeeded) {
      return differs(fmt::format("`{}` output: expected {}, but the step {}", step.key,
                                 show_value(&expected.value), show_ending(step)));
    }
    // `output: 5` scripts the text "5", so `outputs: { KEY: 5 }` must accept it.
    if (step.is_model && expected.spelling == step.result.output) return;
    check_value(fmt::format("`{}` output", step.key), "", &expected.value, &step.result.output);
  }

  void check_value(std::string_view subject, const std::string& pointer, const Json* expected,
                   const Json* actual) {
    if (differences_.size() >= most_differences || (expected && actual && *expected == *actual)) return;
    const bool is_alike = expected && actual && expected->type() == actual->type();
    if (is_alike && actual->is_object()) return check_members(subject, pointer, *expected, *actual);
    if (is_alike && actual->is_array())
      return check_elements(subject, pointer, expected->elements(), actual->elements());

    auto shown = std::pair(show_value(expected), show_value(actual));
    if (is_alike && actual->is_string()) {
      const std::string_view text = actual->text();
      const auto same =
          static_cast<std::size_t>(std::ranges::mismatch(text, expected->text()).in1 - text.begin());
      shown = {show_around(expected->text(), same), show_around(text, same)};
    }
    differs(fmt::format("{}{}{}: expected {}, got {}", subject, pointer.empty() ? "" : " at ", pointer,
                        shown.first, shown.second));
  }

  void check_members(std::string_view subject, const std::string& pointer, const Json& expected,
                     const Json& actual) {
    for (const auto& [name, value] : expected.members()) {
      check_value(subject, pointer_below(pointer, name), &value, actual.find(name));
    }
    for (const auto& [name, value] : actual.members()) {
      if (!expected.find(name)) check_value(subject, pointer_below(pointer, name), nullptr, &value);
    }
  }

  void check_elements(std::string_view subject, const std::string& pointer, const Json::Array& expected,
                      const Json::Array& actual) {
    for (std::size_t index = 0; index < std::max(expected.size(), actual.size()); ++index) {
      check_value(subject, pointer_below(pointer, std::to_string(index)),
                  index < expected.size() ? &expected[index] : nullptr,
                  index < actual.size() ? &actual[index] : nullptr);
    }
  }

  void check_prompt(const StepExpectation& expect, const ObservedStep& step) {
    if (step.requests.empty()) {
      return differs(fmt::format("`{}` prompt: there is none, as the step {}", step.key, show_ending(step)));
    }
    const std::string content = prompt_content(step);
    for (const std::string& text : expect.not_contains) {
      if (const std::size_t offset = content.find(text); offset != std::string::npos) {
        differs(fmt::format("`{}` prompt: expected no {}, found it in {}", step.key,
                            Json(excerpt(text)).dump(), show_around(content, offset)));
      }
    }
    std::string absent;
    for (const std::string& text : expect.contains) {
      if (!content.contains(text)) absent += (absent.empty() ? "" : ", ") + Json(text).dump();
    }
    if (absent.empty()) return;
    differs(fmt::format("`{}` prompt: expected it to contain {}, got:\n{}", step.key,
                        excerpt(absent, shown_prompt_bytes),
                        excerpt(trim(prompt_transcript(step)), shown_prompt_bytes)));
  }

  std::string label_;
  std::vector<std::string> differences_;
};

}  // namespace

std::vector<std::string> compare(const Case& test, const std::vector<ObservedRun>& runs) {
  Comparison comparison;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const ObservedRun& run = runs[index];
    const bool is_among_others = test.is_whole_set && !run.is_set_run;
    comparison.begin_run(is_among_others ? fmt::format("item {}: ", excerpt(run.custom_id, 80)) : "");
    for (const std::string& missing_script : run.unscripted) comparison.differs(missing_script);
    if (run.is_set_run == runs.back().is_set_run) comparison.check_ending(test.expect, run);
    comparison.check_steps(test.expect, run);
    if (run.is_set_run) continue;
    comparison.check_ending(test.items[index].expect, run);
    comparison.check_steps(test.items[index].expect, run);
  }
  return std::move(comparison).differences();
}

}  // namespace otium::testing
