#include "provider.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "estimate/tokens.h"

namespace otium::bench {
namespace {

using backend::Metered;
using std::chrono::minutes;

constexpr double bytes_per_token = 3.2;  // not the 4 that Otium assumes
constexpr Duration round_trip = 100ms;
constexpr Duration time_per_token = 25ms;
constexpr std::array<std::string_view, backend::metered_count> header_words{"requests", "tokens",
                                                                            "input-tokens", "output-tokens"};

}  // namespace

double Allowance::remaining(Instant now) {
  const auto limit = static_cast<double>(per_minute);
  if (counting_ == Counting::bucket) used_ = std::max(used_ - limit * seconds(now - updated_at_) / 60, 0.0);
  if (counting_ == Counting::fixed_minute && floor<minutes>(now) > floor<minutes>(updated_at_)) used_ = 0;
  for (; !recent_.empty() && recent_.front().first + 1min <= now; recent_.pop_front())
    used_ -= recent_.front().second;
  updated_at_ = now;
  return limit - used_;
}

Duration Allowance::time_until(double amount, Instant now) {
  Allowance later = *this;
  Duration wait{};
  while (wait < 1min && later.remaining(now + wait) < amount) wait += 1s;
  return wait;
}

void Allowance::take(double amount, Instant now) {
  used_ += amount;
  if (counting_ == Counting::sliding_minute) recent_.emplace_back(now, amount);
}

Provider::Provider(const ProviderRules& rules) : rules_(rules) {
  allowances_.emplace_back(Metered::requests, rules.requests_per_minute, rules.counting);
  allowances_.emplace_back(rules.is_anthropic ? Metered::input_tokens : Metered::tokens,
                           rules.tokens_per_minute, rules.counting);
  if (rules.is_anthropic)
    allowances_.emplace_back(Metered::output_tokens, rules.tokens_per_minute / 5, rules.counting);
}

// They always get their part, even if that overdraws a limit.
void Provider::serve_others(Instant now) {
  const double elapsed = seconds(now - std::min(others_served_at_, now)) / 60;
  others_served_at_ = now;
  for (Allowance& allowance : allowances_) {
    allowance.take(static_cast<double>(allowance.per_minute) * rules_.taken_by_others * elapsed, now);
    allowance.remaining(now);
  }
}

http::Headers Provider::headers(Instant now) {
  http::Headers headers;
  if (!rules_.sends_headers) return headers;
  for (Allowance& allowance : allowances_) {
    const std::string_view what = header_words.at(static_cast<std::size_t>(allowance.what));
    const auto add = [&](std::string_view figure, std::int64_t value) {
      headers.emplace_back(rules_.is_anthropic ? fmt::format("anthropic-ratelimit-{}-{}", what, figure)
                                               : fmt::format("x-ratelimit-{}-{}", figure, what),
                           std::to_string(value));
    };
    add("limit", allowance.per_minute);
    add("remaining", static_cast<std::int64_t>(std::max(allowance.remaining(now), 0.0)));
  }
  return headers;
}

std::string Provider::answer(std::int64_t input, std::int64_t output) const {
  if (rules_.is_anthropic) {
    return fmt::format(R"({{"content":[{{"type":"text","text":"yes"}}],"stop_reason":"end_turn",)"
                       R"("usage":{{"input_tokens":{},"output_tokens":{}}}}})",
                       input, output);
  }
  return fmt::format(R"({{"choices":[{{"message":{{"content":"yes"}},"finish_reason":"stop"}}],)"
                     R"("usage":{{"prompt_tokens":{},"completion_tokens":{}}}}})",
                     input, output);
}

Provider::Response Provider::respond(const http::Call& call, Instant now) {
  ++calls_;
  serve_others(now);
  const std::int64_t limit = estimate::answer_token_limit(parse_json(call.body).value());
  const auto input = static_cast<std::int64_t>(static_cast<double>(call.body.size()) / bytes_per_token);
  const std::int64_t output = std::min<std::int64_t>(20 + static_cast<std::int64_t>(random_() % 280), limit);
  const auto needs =
      std::to_array<std::int64_t>({1, input + (rules_.counts_token_limit ? limit : output), input, output});
  const auto need_of = [&](const Allowance& one) {
    return static_cast<double>(needs.at(static_cast<std::size_t>(one.what)));
  };

  Duration wait{};
  for (Allowance& allowance : allowances_) {
    if (allowance.remaining(now) < need_of(allowance))
      wait = std::max(wait, allowance.time_until(need_of(allowance), now));
  }
  if (wait > Duration::zero()) {
    ++refused_;
    return {round_trip, {.status = 429, .retry_after = wait, .rate_headers = headers(now)}};
  }
  for (Allowance& allowance : allowances_) {
    allowance.take(need_of(allowance), now);
    allowance.taken_by_otium += need_of(allowance);
  }
  return {round_trip + output * time_per_token,
          {.status = 200, .body = answer(input, output), .rate_headers = headers(now)}};
}

Duration Provider::shortest_time() const {
  double most = 0;
  for (const Allowance& one : allowances_)
    most = std::max(most, one.taken_by_otium / static_cast<double>(one.per_minute));
  return from_seconds(most * 60 / (1 - rules_.taken_by_others));
}

}  // namespace otium::bench
