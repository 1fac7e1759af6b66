#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "eval/report.h"
#include "eval/scorer.h"

namespace otium::cli {

// The first few rows that some variant got wrong, in the order in which to list them.
class Disagreements {
 public:
  struct Row {
    eval::MarkedRow marked;  // its texts are cut short
    std::string input;
  };

  void add(eval::MarkedRow row, const Json& input);

  const std::vector<Row>& first() const { return first_; }
  std::int64_t total() const { return total_; }

 private:
  std::vector<Row> first_;
  std::int64_t total_ = 0;
};

// One page that loads nothing and has no script.
std::string html_report(const eval::Report& report, const Disagreements& disagreements);

}  // namespace otium::cli
