#include "engine/pacer.h"

#include <algorithm>
#include <utility>

#include "engine/throttle.h"

namespace otium::engine {
namespace {

using backend::Metered;

// With the second that may be saved up, no minute holds more than the limit.
constexpr double part_of_limit_used = 0.97;
constexpr double seconds_saved_up = 1;

constexpr Duration gap_before_first_reply = 1s;
constexpr Duration shortest_pause = 1s;
constexpr double slowdown = 0.85;
constexpr double slowest_pace = 0.05;
constexpr double recovery_per_minute = 0.1;
constexpr std::int64_t answers_in_average = 32;

constexpr std::size_t index_of(Metered what) { return static_cast<std::size_t>(what); }

std::optional<std::int64_t> lower(std::optional<std::int64_t> left, std::optional<std::int64_t> right) {
  return left && right ? std::min(left, right) : std::max(left, right);
}

}  // namespace

std::optional<std::int64_t> Pacer::Meter::limit() const { return lower(declared, learnt); }

void Pacer::declare(const plan::RateLimits& limits) {
  for (const auto& [what, limit] : {std::pair(Metered::requests, limits.requests_per_minute),
                                    std::pair(Metered::tokens, limits.tokens_per_minute)}) {
    if (limit == 0) continue;
    Meter& meter = meters_[index_of(what)];
    meter.declared = lower(meter.declared, limit);
    has_limit_ = true;
    awaits_first_reply_ = false;
  }
}

void Pacer::set_share(double share) {
  share_ = share;
  add_owed({}, {});
}

Pacer::Amounts Pacer::amounts_of(double input, double cached, double output, std::int64_t token_limit) const {
  const double counted_output =
      counts_token_limit_ ? std::max(output, static_cast<double>(token_limit)) : output;
  return {1, input + counted_output, input - cached, output};  // in the order of Metered
}

double Pacer::per_second(const Meter& meter) const {
  return static_cast<double>(meter.limit().value_or(0)) / 60 * part_of_limit_used * share_ * pace_;
}

void Pacer::catch_up(Instant now) {
  const double elapsed = seconds(std::clamp<Duration>(now - updated_at_, 0s, 1h));
  updated_at_ = now;
  for (Meter& meter : meters_)
    meter.owed = std::max(meter.owed - per_second(meter) * elapsed, -per_second(meter) * seconds_saved_up);
  if (now >= paused_until_) pace_ = std::min(pace_ + recovery_per_minute * elapsed / 60, 1.0);
}

void Pacer::add_owed(const Amounts& more, const Amounts& less) {
  ready_at_ = paused_until_;
  for (std::size_t index = 0; index < meters_.size(); ++index) {
    Meter& meter = meters_[index];
    if (!meter.limit()) continue;
    // A provider forgets within a minute, so not even a call that is larger than the limit owes more.
    meter.owed =
        std::min(meter.owed + more[index] - less[index], per_second(meter) * 60 / part_of_limit_used);
    if (meter.owed > 0)
      ready_at_ = std::max(ready_at_, updated_at_ + from_seconds(meter.owed / per_second(meter)));
  }
}

Pacer::Charge Pacer::charge(std::int64_t prompt_estimate, std::int64_t token_limit, Instant now) {
  Charge charge{.prompt_estimate = prompt_estimate, .token_limit = token_limit, .at = now};
  if (awaits_first_reply_) ready_at_ = now + gap_before_first_reply;
  if (!has_limit_) return charge;

  const auto estimate = static_cast<double>(prompt_estimate);
  charge.amounts = amounts_of(estimate * input_per_estimate_, estimate * cached_per_estimate_,
                              usual_output_.value_or(static_cast<double>(token_limit)), token_limit);
  catch_up(now);
  add_owed(charge.amounts, {});
  // What no meter took now is owed in full if the reply brings one.
  for (std::size_t index = 0; index < meters_.size(); ++index) {
    if (!meters_[index].limit()) charge.amounts[index] = 0;
  }
  return charge;
}

// Some say only what remains. The limit is then the most that has been seen to.
void Pacer::learn_limits(const backend::RateReport& report, const Amounts& taken) {
  awaits_first_reply_ = false;
  for (std::size_t index = 0; index < meters_.size(); ++index) {
    const auto& [limit, remaining] = report.readings[index];
    std::optional<std::int64_t>& learnt = meters_[index].learnt;
    if (limit) {
      learnt = limit;
    } else if (remaining && taken[index] >= 1) {
      constexpr double most = 1e15;
      const double at_least = std::min(static_cast<double>(*remaining) + taken[index], most);
      learnt = std::max(learnt.value_or(0), static_cast<std::int64_t>(at_least));
    }
    has_limit_ |= learnt.has_value();
  }
}

void Pacer::learn_from_answer(const Charge& charge, const backend::RateReport& report,
                              const core::Usage& usage) {
  // If the whole minute's count is nearer to what this call used than to its limit, limits are not counted.
  if (const auto& [limit, remaining] = report[Metered::tokens]; limit && remaining && !is_sure_of_counting_) {
    const std::int64_t counted = *limit - *remaining;
    const std::int64_t halfway = usage.input_tokens + (usage.output_tokens + charge.token_limit) / 2;
    if (charge.token_limit > 2 * usage.output_tokens && counted >= usage.input_tokens / 2 &&
        counted < halfway)
      counts_token_limit_ = false;
  }
  if (charge.prompt_estimate == 0) return;

  answers_ = std::min(answers_ + 1, answers_in_average);
  const auto move = [&](double average, std::int64_t value, std::int64_t per) {
    return average +
           (static_cast<double>(value) / static_cast<double>(per) - average) / static_cast<double>(answers_);
  };
  input_per_estimate_ = move(input_per_estimate_, usage.input_tokens, charge.prompt_estimate);
  cached_per_estimate_ = move(cached_per_estimate_, usage.cached_tokens, charge.prompt_estimate);
  usual_output_ = move(usual_output_.value_or(0), usage.output_tokens, 1);
}

void Pacer::note_reply(const Charge& charge, const backend::RateReport& report, const core::Usage* usage,
                       Instant now) {
  if (!is_active() && report.is_empty) return;
  catch_up(now);
  Amounts taken = charge.amounts;
  if (usage) {
    learn_from_answer(charge, report, *usage);
    taken = amounts_of(static_cast<double>(usage->input_tokens), static_cast<double>(usage->cached_tokens),
                       static_cast<double>(usage->output_tokens), charge.token_limit);
  }
  learn_limits(report, usage ? taken : Amounts{});
  add_owed(taken, charge.amounts);
}

bool Pacer::note_refusal(const Charge& charge, const backend::RateReport& report, Duration retry_after,
                         Instant now) {
  catch_up(now);
  learn_limits(report, {});

  // The most that a provider may have asked for. One that asks for more than its limit will never be served.
  const std::int64_t prompt = 2 * charge.prompt_estimate;
  const auto is_used_up = [&](Metered what, std::int64_t asked) {
    const auto& [limit, remaining] = report[what];
    return remaining && *remaining < std::max<std::int64_t>(asked, 1) && (!limit || asked <= *limit);
  };
  const bool lacks_tokens = is_used_up(Metered::tokens, prompt + charge.token_limit);
  const bool is_proven = lacks_tokens || is_used_up(Metered::requests, 1) ||
                         is_used_up(Metered::input_tokens, prompt) ||
                         is_used_up(Metered::output_tokens, charge.token_limit);
  const bool must_pause = is_proven || report.is_daily_limit_reached;
  if (must_pause) {
    paused_until_ =
        std::max(paused_until_, now + std::clamp(retry_after, shortest_pause, longest_retry_after));
    // Calls that were sent together are refused together, and one that was not paced says nothing of the
    // pace.
    if (is_proven && charge.at > slowed_at_ && charge.amounts != Amounts{}) {
      if (lacks_tokens) count_token_limits();
      pace_ = std::max(pace_ * slowdown, slowest_pace);
      slowed_at_ = now;
    }
  }
  add_owed({}, charge.amounts);
  return must_pause;
}

void Pacer::count_token_limits() { counts_token_limit_ = is_sure_of_counting_ = true; }

}  // namespace otium::engine
