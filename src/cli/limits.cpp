#include "cli/limits.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/display.h"

namespace otium::cli {
namespace {

constexpr std::int64_t items_to_judge_a_share = 100;

Result<Limits::Failures> read_max_failed(std::string_view text) {
  if (text.ends_with('%')) {
    const std::optional<double> percent = parse_json(text.substr(0, text.size() - 1)).value_or(Json()).real();
    if (percent >= 0 && percent <= 100) return Limits::Failures{*percent, true};
  } else if (const std::optional<std::int64_t> count = parse_integer(text); count >= 0) {
    return Limits::Failures{static_cast<double>(*count)};
  }
  return wrong_call(
      fmt::format("--max-failed must be a number of items or a share such as 5%, not \"{}\"", text));
}

// Work that waits for a cheaper time or a provider's batch is silent on purpose.
bool is_waiting_by_choice(const RunSetReport& report) {
  return std::ranges::any_of(report.holds, [](const HoldGroup& hold) {
    return hold.reason == "price" || hold.reason == "gathering" || hold.reason == "provider_batch";
  });
}

}  // namespace

Result<std::optional<Money>> read_max_cost(const Arguments& arguments) {
  const std::optional<Money> amount = TRY(arguments.dollars("--max-cost"));
  if (amount && *amount < Money{}) return wrong_call("--max-cost cannot be below zero");
  return amount;
}

Result<Limits> Limits::read(const Arguments& arguments) {
  Limits limits;
  limits.max_cost = TRY(read_max_cost(arguments));
  if (arguments.has("--max-failed")) limits.max_failed = TRY(read_max_failed(arguments.text("--max-failed")));
  if (!arguments.has("--give-up-after")) return limits;
  limits.give_up_after = parse_duration(arguments.text("--give-up-after"));
  if (limits.give_up_after > Duration::zero()) return limits;
  return wrong_call(fmt::format("--give-up-after must be a time with its unit, such as 10m, not \"{}\"",
                                arguments.text("--give-up-after")));
}

// Items that were cancelled did not get to succeed or fail, so they count neither way.
bool LimitWatch::has_too_many_failures(const RunSetReport& report) const {
  if (!limits_.max_failed) return false;
  const std::int64_t cancelled = report.with(core::RunStatus::cancelled);
  const auto failed = static_cast<double>(report.failed() - cancelled);
  if (!limits_.max_failed->is_percent) return failed > limits_.max_failed->most;
  const std::int64_t ended = earlier_successes_ + report.ended() - cancelled;
  const bool is_complete = !report.is_running() && cancelled == 0;
  return (is_complete || ended >= items_to_judge_a_share) &&
         100 * failed > limits_.max_failed->most * static_cast<double>(ended);
}

Failure LimitWatch::silence() const {
  return gave_up(fmt::format("no answer came for {}; the same command goes on from here",
                             format_duration(limits_.give_up_after.value())));
}

Result<RunSetReport> LimitWatch::check(Result<RunSetReport> polled, Instant now,
                                       const std::function<Result<>()>& cancel) {
  if (polled) {
    const std::int64_t progress = polled->answers + polled->reused + polled->ended();
    if (std::exchange(progress_, progress) != progress || is_waiting_by_choice(*polled)) progress_at_ = now;
  }
  const bool is_silent = limits_.give_up_after && now - progress_at_.value_or(now) >= *limits_.give_up_after;
  if (!polled) return is_silent ? silence() : polled;
  if (has_cancelled_ || !polled->is_running() || !(is_silent || has_too_many_failures(*polled)))
    return polled;

  if (const Result<> cancelled = cancel(); !cancelled)
    return is_silent ? silence() : Failure(cancelled.error());
  has_cancelled_ = true;
  gave_up_ = is_silent;
  return polled;
}

Result<> LimitWatch::require_within_limits(const RunSetReport& report) const {
  if (gave_up_ && report.status == core::RunStatus::cancelled) return silence();
  if (has_too_many_failures(report) || (has_cancelled_ && !gave_up_)) {
    return fail(Fault::invalid, "too_many_failures", "more items failed than --max-failed allows");
  }
  if (report.hit_cost_limit && limits_.max_cost) {
    return stopped_at_cost_limit(
        fmt::format("the next call could have passed --max-cost {}; the same command goes on from here",
                    limits_.max_cost->dollars()));
  }
  return {};
}

Result<> LimitWatch::judge(const RunSetReport& report) const {
  TRY(require_within_limits(report));
  const bool is_good_enough =
      limits_.max_failed && report.with(core::RunStatus::cancelled) == 0 && !report.has_unsuccessful_set_run;
  if (report.status != core::RunStatus::succeeded && !is_good_enough) return already_reported();
  return {};
}

}  // namespace otium::cli
