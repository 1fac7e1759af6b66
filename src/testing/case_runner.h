#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "testing/suite.h"

// Runs a test case on the real engine, with scripted answers and in virtual time.
namespace otium::testing {

struct ObservedStep {
  int index = 0;
  std::string key;
  bool is_model = false;
  StepResult result;
  std::string detail;  // why it did not succeed
  std::int64_t attempts = 0;
  std::map<int, Json> requests;  // the last of each task, by element
};

struct ObservedRun {
  std::string custom_id;
  bool is_set_run = false;
  core::RunStatus status = core::RunStatus::running;
  core::Outcome outcome = core::Outcome::none;
  std::vector<ObservedStep> steps;      // the item steps, or the set steps
  std::vector<std::string> unscripted;  // a sentence for each step that ran out of script
  Json rows;                            // an object of `result.columns` for each row of an item
};

// What the cases of one file may still use.
struct Quota {
  std::int64_t work = 100'000;  // counts each step of each item, and each call
  std::int64_t bytes = std::int64_t{64}
                       << 20;  // counts each case's workflow and assets, and each prompt and answer

  bool is_spent() const { return work < 0 || bytes < 0; }
};

struct CaseRunner {
  std::string_view document;
  const plan::Plan& plan;
  const plan::Catalog& catalog;
  const Suite& suite;
  Quota quota;

  // The items' runs, then the set run if the case has one.
  Result<std::vector<ObservedRun>> run(const Case& test);
};

}  // namespace otium::testing
