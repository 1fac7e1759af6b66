#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "eval/statistics.h"

namespace otium::eval {

// As `spell` gives it. Absent when the step gave none.
using Answer = std::optional<std::string>;

struct LabelScore {
  std::string label;
  std::int64_t support = 0;  // the rows that have it
  std::int64_t given = 0;    // the rows for which it was the answer
  std::int64_t correct = 0;

  double precision() const;  // 0 when it was never given
  double recall() const;
  double f1() const;
};

struct Confusion {
  std::string expected;
  Answer got;
  std::int64_t count = 0;
};

// How one output of one variant agrees with the labels.
struct Accuracy {
  std::int64_t correct = 0;
  std::int64_t total = 0;
  std::vector<LabelScore> labels;     // by name; empty when the labels are free text
  std::vector<Confusion> confusions;  // the commonest first

  double share() const;
  Interval interval() const { return wilson_interval(correct, total); }
  std::optional<double> macro_f1() const;
  std::vector<LabelScore> worst_labels(std::size_t most) const;  // by F1, and none that is perfect
};

// Counts rows in bounded memory. Labels that are too many to be classes are free text, of which only the
// share that is right is kept. Past a bound, new kinds of confusion are not listed; the scores stay exact.
class AccuracyCounter {
 public:
  // Every row's label must be announced before the first row is added.
  void announce(const std::string& label);
  void add(const std::string& label, const Answer& answer, bool is_right);
  Accuracy finish() const;

 private:
  Accuracy counts_;
  std::map<std::string, LabelScore, std::less<>> labels_;
  std::size_t label_bytes_ = 0;
  bool is_free_text_ = false;
  std::map<std::pair<const LabelScore*, const LabelScore*>, std::int64_t> mix_ups_;  // the answer is a label
  std::map<std::pair<const LabelScore*, Answer>, std::int64_t> strays_;              // it is not
};

}  // namespace otium::eval
