#pragma once

#include <array>
#include <functional>

#include "cli/command.h"
#include "cli/run_set_report.h"

// Limits for a job that nobody watches.
namespace otium::cli {

inline constexpr Parameter max_cost_option =
    option("--max-cost", "USD", "Stop before a call could take the spending past this");
inline constexpr std::array limit_options{
    max_cost_option,
    option("--give-up-after", "TIME", "Stop when no answer has come for this long, such as 10m"),
    option("--max-failed", "N", "Stop when more items have failed than N, or than a share such as 5%")};

Result<std::optional<Money>> read_max_cost(const Arguments& arguments);

struct Limits {
  struct Failures {
    double most = 0;
    bool is_percent = false;
  };

  std::optional<Money> max_cost;  // which the engine keeps to
  std::optional<Duration> give_up_after;
  std::optional<Failures> max_failed;

  static Result<Limits> read(const Arguments& arguments);
  bool any() const { return max_cost || give_up_after || max_failed; }
};

// Follows one run set, cancels it when it passes a limit, and decides the exit status.
class LimitWatch {
 public:
  // `earlier_successes` are the items of the job that are not in this run set, because it continues another.
  explicit LimitWatch(const Limits& limits = {}, std::int64_t earlier_successes = 0)
      : limits_(limits), earlier_successes_(earlier_successes) {}

  // Passes on what a poll gave, and calls `cancel` if a limit is passed. When polls have failed for longer
  // than `give_up_after`, it gives up.
  Result<RunSetReport> check(Result<RunSetReport> polled, Instant now,
                             const std::function<Result<>()>& cancel);

  // For the run set as it ended. `judge` also fails for failed items that no limit allows.
  Result<> require_within_limits(const RunSetReport& report) const;
  Result<> judge(const RunSetReport& report) const;

 private:
  bool has_too_many_failures(const RunSetReport& report) const;
  Failure silence() const;

  Limits limits_;
  std::int64_t earlier_successes_;
  std::int64_t progress_ = -1;  // a count that grows with every answer
  std::optional<Instant> progress_at_;
  bool has_cancelled_ = false;
  bool gave_up_ = false;
};

}  // namespace otium::cli
