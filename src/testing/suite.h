#pragma once

#include <cstdint>
#include <expected>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/finding.h"
#include "engine/rehearsal.h"

// A test file, checked against its workflow. Steps are named by their index in the plan.
namespace otium::testing {

// The replies to one task's attempts.
struct Replies {
  std::vector<engine::Scripted> attempts;
  bool repeats = false;  // the one reply serves every attempt
};

struct Script {
  std::vector<Replies> elements;
  bool repeats = false;                // the one entry serves every element, or a step without for_each
  std::optional<std::string> learned;  // the answer that its shortcut gives, in place of any call
};
using Scripts = std::map<int, Script>;

struct ExpectedOutput {
  Json value;
  Json spelling;  // a scalar, or a list of them, as the file writes it: compared with an output that is text
};

struct StepExpectation {
  std::optional<StepStatus> status;
  std::optional<Reason> reason;
  std::optional<std::int64_t> attempts;
  std::optional<ExpectedOutput> output;
  std::vector<std::string> contains;
  std::vector<std::string> not_contains;
};

struct Expectation {
  std::optional<core::RunStatus> status;
  std::optional<core::Outcome> outcome;
  std::map<int, StepExpectation> steps;
  std::optional<Json> rows;  // that the item gives to a table, by the names of `result.columns`
};

struct TestItem {
  std::string custom_id;
  Json input;
  Scripts scripts;  // they override those of its case
  Expectation expect;
};

struct Case {
  std::string name;
  expr::Assets assets;        // they override those of the file
  bool is_whole_set = false;  // written with `items`; otherwise it has one item, and no set run
  std::vector<TestItem> items;
  Scripts scripts;
  Expectation expect;
};

struct Suite {
  expr::Assets assets;
  std::vector<Case> cases;

  expr::Assets assets_for(const Case& test) const;
};

std::expected<Suite, compiler::Findings> read_suite(std::string_view source, const plan::Plan& plan);

}  // namespace otium::testing
