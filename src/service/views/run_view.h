#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "service/views/progress.h"
#include "store/tables/run_queries.h"

// What users are shown of a run.
namespace otium::service {

// What a parked step asks for.
struct Question {
  Json request;
  Instant parked_at;
  Instant timeout_at;
  std::optional<Json>
      output_schema;  // for forms: that of its `json_schema` validator, or else of its `one_of`
};

struct StepView {
  int step = 0;  // its index in the plan
  StepStatus status = StepStatus::pending;
  Reason reason = Reason::none;  // this and `disposition` are valid only once the step has ended
  Disposition disposition = Disposition::ok;
  std::optional<std::string> detail;  // why it ended without success
  Json output;
  core::Journal left_out;            // as in core::Progress
  std::optional<Question> question;  // while it is parked
  std::optional<Hold> hold;
  std::int64_t attempts = 0;
  std::optional<Money> cost;  // absent: unpriced
  Duration execution{};
  std::optional<Instant> started_at;
  std::optional<Instant> ended_at;
  std::optional<Id> inherited_from;  // the run that paid for its result
};

struct RunView {
  Id id = 0;
  Id run_set = 0;
  std::optional<Id> source;  // the run that it continues or reruns
  std::string custom_id;
  std::shared_ptr<const plan::Plan> plan;
  store::Pins pins;
  core::RunStatus status = core::RunStatus::running;
  core::Outcome outcome = core::Outcome::none;
  Json input;
  std::optional<Money> cost;  // absent: unpriced
  Duration budget_consumed{};
  Duration parked{};
  Duration execution{};
  Instant created_at;
  std::optional<Instant> ended_at;
  std::vector<StepView> steps;
  std::string error;  // why its steps cannot be read, if they cannot
};

// A step that waits for an answer from outside.
struct ParkedStep {
  Id run = 0;
  Id run_set = 0;
  std::string custom_id;
  std::optional<std::string> workflow;
  std::string key;
  Question question;
};

}  // namespace otium::service
