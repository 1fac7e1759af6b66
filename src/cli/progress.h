#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "cli/run_set_report.h"

namespace otium::cli {

// Measures how many items end each second, over about the last minute.
class RateMeter {
 public:
  void record(Instant at, std::int64_t ended);
  double per_second() const;

 private:
  std::deque<std::pair<Instant, std::int64_t>> samples_;
};

// "120/400 done, 2 failed, 14/s, $0.03, 20s left"
std::string describe_progress(const RunSetReport& report, double items_per_second);

// Shows a run set's progress and holds on standard error until it ends, and gives it as it ended. A poll that
// fails as `unavailable` is shown and tried again. After Ctrl-C or SIGTERM it fails, saying
// `when_interrupted`.
Result<RunSetReport> follow(const std::function<Result<RunSetReport>()>& poll,
                            const std::string& when_interrupted);

}  // namespace otium::cli
