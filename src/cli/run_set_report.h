#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "service/views/run_sets.h"

// A run set's state in words, the same for `exec` and for the commands that ask a server.
namespace otium::cli {

// Runs that wait for one cause.
struct HoldGroup {
  std::string step;  // empty when whole runs wait
  std::string reason;
  std::string detail;
  std::string latest_start;  // ready to print; empty when there is none
  std::int64_t runs = 0;

  std::string text() const;  // "12 runs held at classify (price): waiting for a lower price"
};

// Runs in which one step failed for one reason.
struct FailureGroup {
  std::string step;
  std::string reason;
  std::int64_t runs = 0;

  std::string text() const;  // "12 at classify: invalid_output"
};

struct RunSetReport {
  core::RunStatus status = core::RunStatus::running;
  std::int64_t total = 0;
  std::map<core::RunStatus, std::int64_t> counts;
  Money cost;
  bool is_unpriced = false;  // so that `cost` and `saved` are unknown
  Json prices;               // as `wire::serialize_plan_prices` makes them
  core::Usage tokens;
  std::int64_t answers = 0;  // that were bought
  std::int64_t reused = 0;
  Money saved;
  Money earlier_cost;  // of earlier commands, which the figures above leave out
  Money overspent;     // Beyond its cost limit.
  std::int64_t added_output_limit = 0;
  store::ProviderBatchTotals provider_batches;
  std::vector<std::string> warnings;  // As a server reports them.
  bool hit_cost_limit = false;
  bool has_unsuccessful_set_run = false;
  Json::Object shortcuts;  // by step, as `wire::describe_shortcut` makes them
  std::vector<HoldGroup> holds;
  std::vector<FailureGroup>
      failures;  // commonest first, without invalid inputs, for which no step is at fault
  std::vector<FailureGroup> left_out;  // these count the elements that steps went on without
  std::string error;                   // why it cannot go on

  Json serialize_cost(Money amount) const { return plan::serialize_cost(amount, is_unpriced); }
  bool is_running() const { return status == core::RunStatus::running; }
  std::int64_t with(core::RunStatus wanted) const;
  std::int64_t ended() const;
  std::int64_t failed() const { return ended() - with(core::RunStatus::succeeded); }
};

RunSetReport report_on(const service::RunSetView& run_set);
RunSetReport report_on(const Json& run_set);  // as a server gives it
// Leaves out of `report` what the same run set had bought `before` this command began.
void leave_out_earlier_purchases(RunSetReport& report, const RunSetReport& before);

HoldGroup read_hold(const Json& hold);

// A sentence for each thing that keeps work waiting, with its cause.
std::vector<std::string> describe_holds(const RunSetReport& report);

// "3 elements of findings: invalid_output"
std::string describe_left_out(const FailureGroup& group);

// "$0.12, by reusing 30 answers". `saved` is null for an unpriced model.
std::string format_savings(const Json& saved, std::int64_t reused_count);

// "1,200 in (40% cached), 300 out"
std::string describe_tokens(const core::Usage& tokens);

// These two print on standard error. `rejections` is as `wire::describe_rejections` makes it.
using FailureExample = std::function<std::string(const FailureGroup&)>;
void print_summary(const RunSetReport& report, const FailureExample& example = {},
                   const Json& rejections = {});
void print_summary_line(std::string_view label, std::string_view text);

}  // namespace otium::cli
