#include <limits>

#include <fmt/core.h>

#include "plan/result_rows.h"
#include "testing/sections.h"

namespace otium::testing {
namespace {

template <class Enum>
std::optional<Enum> read_name(const Field& field, Enum first, Enum last) {
  std::vector<std::string> names;
  for (auto value = static_cast<int>(first); value <= static_cast<int>(last); ++value) {
    names.emplace_back(name_of(static_cast<Enum>(value)));
  }
  const auto index = field.choice(names);
  if (!index) return std::nullopt;
  return static_cast<Enum>(static_cast<std::size_t>(first) + *index);
}

Json spelling_of(const yaml::Node& node) {
  if (node.is_scalar()) return node.text;
  if (node.is_mapping()) return node.to_json();
  Json::Array elements;
  for (const yaml::Node& element : node.elements) elements.push_back(spelling_of(element));
  return elements;
}

class ExpectationReader {
 public:
  explicit ExpectationReader(const StepNames& names) : names_(names) {}

  Expectation read(const Field& field) && {
    field.allow({"status", "outcome", "succeeded", "learned", "skipped", "failed", "cancelled", "attempts",
                 "outputs", "prompts", "rows"});
    expect_.status = read_name(field["status"], core::RunStatus::succeeded, core::RunStatus::expired);
    expect_.outcome = read_name(field["outcome"], core::Outcome::completed, core::Outcome::deadline_exceeded);
    for (const StepStatus status :
         {StepStatus::succeeded, StepStatus::skipped, StepStatus::failed, StepStatus::cancelled}) {
      read_endings(field[name_of(status)], status);
    }
    for (const Field& element : field["learned"].one_or_many()) {
      if (const auto step = names_.of_value(element)) {
        expect_.steps[*step].status = StepStatus::succeeded;
        expect_.steps[*step].reason = Reason::learned;
      }
    }
    for_each_step(field["attempts"], [](const Field& entry, StepExpectation& step) {
      if (!entry) entry.expect("a number");
      step.attempts = entry.integer(0, std::numeric_limits<int>::max());
    });
    for_each_step(field["outputs"], [](const Field& entry, StepExpectation& step) {
      step.output = {entry.node()->to_json(), spelling_of(*entry.node())};
    });
    for_each_step(field["prompts"], [](const Field& entry, StepExpectation& step) {
      entry.allow({"contains", "not_contains"});
      step.contains = entry["contains"].texts();
      step.not_contains = entry["not_contains"].texts();
    });
    if (field["rows"].node()) read_rows(field["rows"]);
    return std::move(expect_);
  }

 private:
  void for_each_step(const Field& field, const auto& read_entry) {
    for (const Field& entry : field.entries()) {
      if (const auto step = names_.of_key(entry)) read_entry(entry, expect_.steps[*step]);
    }
  }

  void read_rows(const Field& field) {
    const std::shared_ptr<const plan::ResultShape>& result = names_.plan().result;
    if (!result || result->columns.empty())
      return field.report_key("bad_value",
                              "the workflow has no `result.columns`, so it has no rows to check");
    if (!field.node()->is_sequence()) return field.expect("a list of rows, such as [{ text: first }]");
    expect_.rows = field.node()->to_json();
  }

  void read_endings(const Field& field, StepStatus status) {
    const auto end_as = [&](const Field& place, StepExpectation& step) {
      if (step.status && step.status != status) {
        place.report_key("bad_value",
                         fmt::format("this step is also listed under `{}`", name_of(*step.status)));
      }
      step.status = status;
    };
    if (field && field.node()->is_mapping()) {
      return for_each_step(field, [&](const Field& entry, StepExpectation& step) {
        end_as(entry, step);
        step.reason = read_name(entry, Reason::ok, Reason::deadline_exceeded);
      });
    }
    for (const Field& element : field.one_or_many()) {
      if (const auto step = names_.of_value(element)) end_as(element, expect_.steps[*step]);
    }
  }

  const StepNames& names_;
  Expectation expect_;
};

}  // namespace

Expectation read_expectation(const Field& expect, const StepNames& names) {
  return ExpectationReader(names).read(expect);
}

}  // namespace otium::testing
