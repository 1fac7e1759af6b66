#include "backend/rate_report.h"

#include <algorithm>
#include <string_view>

#include "base/text.h"

namespace otium::backend {
namespace {

struct HeaderNames {
  Metered what;
  std::string_view limit;
  std::string_view remaining;
};

constexpr auto known_headers = std::to_array<HeaderNames>({
    // OpenAI, Azure and Groq
    {Metered::requests, "x-ratelimit-limit-requests", "x-ratelimit-remaining-requests"},
    {Metered::tokens, "x-ratelimit-limit-tokens", "x-ratelimit-remaining-tokens"},
    // Mistral
    {Metered::requests, "x-ratelimit-limit-req-minute", "x-ratelimit-remaining-req-minute"},
    {Metered::tokens, "x-ratelimit-limit-tokens-minute", "x-ratelimit-remaining-tokens-minute"},
    // Anthropic
    {Metered::requests, "anthropic-ratelimit-requests-limit", "anthropic-ratelimit-requests-remaining"},
    {Metered::tokens, "anthropic-ratelimit-tokens-limit", "anthropic-ratelimit-tokens-remaining"},
    {Metered::input_tokens, "anthropic-ratelimit-input-tokens-limit",
     "anthropic-ratelimit-input-tokens-remaining"},
    {Metered::output_tokens, "anthropic-ratelimit-output-tokens-limit",
     "anthropic-ratelimit-output-tokens-remaining"},
});

}  // namespace

RateReport read_rate_report(const http::Headers& rate_headers) {
  RateReport report;
  for (const auto& [name, value] : rate_headers) {
    const std::optional<std::int64_t> number = parse_integer(trim(value));
    if (number < 0) continue;  // Azure sends -1 where it has no limit
    for (const HeaderNames& known : known_headers) {
      if (name == known.limit && number > 0) report[known.what].limit = number;
      if (name == known.remaining) report[known.what].remaining = number;
    }
  }
  // Beside the two, Anthropic's "tokens" only repeats the tighter one.
  if (report[Metered::input_tokens].limit && report[Metered::output_tokens].limit)
    report[Metered::tokens] = {};
  report.is_empty =
      std::ranges::none_of(report.readings, [](const auto& one) { return one.limit || one.remaining; });
  return report;
}

}  // namespace otium::backend
