#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/money.h"
#include "eval/accuracy.h"

// What `otiumctl eval` has found.
namespace otium::eval {

// An output to judge: against the labels in a column, or without one by its mean.
struct Question {
  std::string path;
  std::optional<std::string> column;
};

struct Mean {
  double sum = 0;
  std::int64_t total = 0;  // the rows that gave a number or a boolean

  std::optional<double> value() const;
};

struct Score {
  Accuracy accuracy;  // this for a question with a column, and else the next
  Mean mean;
  std::int64_t learned = 0;  // of the rows that `accuracy` counts, those that a shortcut answered
  std::int64_t learned_correct = 0;
};

// A workflow on a model.
struct Variant {
  std::string workflow;
  std::optional<std::string> model;
  std::int64_t items = 0;
  Money cost;                 // of all its answers, whenever they were bought
  Money spent;                // by this command
  std::vector<Score> scores;  // by question
  Json::Object shortcuts;     // by step, as a run set's JSON has them

  bool is_unpriced = false;  // so that its costs are unknown
  bool has_example_prices = false;

  std::string name() const;
  Money cost_of_thousand() const;
};

// A variant against the first, on the same rows.
struct Comparison {
  std::size_t variant = 0;
  std::size_t question = 0;
  std::int64_t fixed = 0;
  std::int64_t broken = 0;

  double p_value() const { return mcnemar_p_value(fixed, broken); }
  std::string verdict() const;  // "fixed 21 rows and broke 6: better, and unlikely to be chance (p = 0.0059)"
};

struct Report {
  std::vector<Question> questions;
  std::vector<Variant> variants;
  std::vector<Comparison> comparisons;
  bool has_example_prices = false;
  bool is_simulated = false;
};

Json to_json(const Report& report);

std::string as_percent(double share);  // "80.0%"

}  // namespace otium::eval
