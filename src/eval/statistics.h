#pragma once

#include <cstdint>

namespace otium::eval {

struct Interval {
  double low = 0;
  double high = 1;
};

// Wilson's 95% interval for the share of successes.
Interval wilson_interval(std::int64_t successes, std::int64_t trials);

// The exact, two-sided McNemar test: how likely a split at least this uneven is, if each row that changed was
// as likely to be fixed as broken.
double mcnemar_p_value(std::int64_t fixed, std::int64_t broken);

}  // namespace otium::eval
