#include "eval/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace otium::eval {

Interval wilson_interval(std::int64_t successes, std::int64_t trials) {
  constexpr double z = 1.959963984540054;  // 97.5% of a normal distribution lies below it
  if (trials == 0) return {};
  const auto n = static_cast<double>(trials);
  const double share = static_cast<double>(successes) / n;
  const double centre = (share + z * z / (2 * n)) / (1 + z * z / n);
  const double reach = z * std::sqrt(share * (1 - share) / n + z * z / (4 * n * n)) / (1 + z * z / n);
  return {successes == 0 ? 0 : centre - reach, successes == trials ? 1 : centre + reach};
}

// Sums the binomial tail from its largest term, which is found by logarithms so that nothing overflows.
double mcnemar_p_value(std::int64_t fixed, std::int64_t broken) {
  const auto n = static_cast<double>(fixed + broken);
  const std::int64_t fewer = std::min(fixed, broken);
  const auto k = static_cast<double>(fewer);
  double term =
      std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) - n * std::numbers::ln2);
  double tail = 0;
  for (std::int64_t count = fewer; count >= 0; --count) {
    tail += term;
    term *= static_cast<double>(count) / (n - static_cast<double>(count) + 1);
  }
  return std::min(1.0, 2 * tail);
}

}  // namespace otium::eval
