// How near Otium comes to a provider's limits by the minute, and how many of its calls are refused.
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "base/log.h"
#include "job.h"

namespace otium::bench {
namespace {

constexpr double least_part_of_rate = 0.9;
constexpr double most_refused = 0.02;

struct Scenario {
  std::string_view name;
  ProviderRules rules;
  Job job;
  bool has_target = true;
};

// Each job takes 7 to 15 minutes at the allowed rate.
std::vector<Scenario> scenarios() {
  const Job short_prompts{.items = 5000, .mean_prompt_bytes = 200, .max_tokens = 100};
  const Job long_prompts{.items = 1000, .mean_prompt_bytes = 4000, .max_tokens = 1000};
  const auto as = [](Job job, std::string kind, bool declares_limits) {
    job.kind = std::move(kind);
    job.declares_limits = declares_limits;
    return job;
  };
  using enum Counting;
  return {
      {"Bucket, requests bind", {}, short_prompts},
      {"Bucket, tokens bind", {}, long_prompts},
      {"Fixed minutes, requests bind", {.counting = fixed_minute}, short_prompts},
      {"Fixed minutes, tokens bind", {.counting = fixed_minute}, long_prompts},
      {"Sliding minute, requests bind", {.counting = sliding_minute}, short_prompts},
      {"Sliding minute, tokens bind", {.counting = sliding_minute}, long_prompts},
      {"Sliding minute, 20 requests",
       {.counting = sliding_minute, .requests_per_minute = 20},
       {.items = 200, .mean_prompt_bytes = 200, .max_tokens = 100}},
      {"Sliding minute, counts tokens used, kind `openai`",
       {.counting = sliding_minute, .counts_token_limit = false},
       long_prompts},
      {"Sliding minute, counts `max_tokens`, kind `generic`",
       {.counting = sliding_minute},
       as(long_prompts, "generic", false)},
      {"Anthropic, input binds", {.is_anthropic = true}, as(long_prompts, "anthropic", false)},
      {"Anthropic, output binds",
       {.is_anthropic = true},
       {.kind = "anthropic", .items = 2500, .mean_prompt_bytes = 200, .max_tokens = 1000}},
      {"No headers, declared, requests bind",
       {.counting = sliding_minute, .sends_headers = false},
       as(short_prompts, "generic", true)},
      {"No headers, declared, tokens bind",
       {.counting = sliding_minute, .counts_token_limit = false, .sends_headers = false},
       as(long_prompts, "generic", true)},
      {"No headers, declared, counts `max_tokens`",
       {.counting = sliding_minute, .sends_headers = false},
       as(long_prompts, "openai", true)},
      {"Bucket, 40% taken by another user of the key", {.taken_by_others = 0.4}, short_prompts},
      {"Baseline: no headers, nothing declared, bucket",
       {.sends_headers = false},
       as(long_prompts, "generic", false),
       false},
      {"Baseline: the same, sliding minute",
       {.counting = sliding_minute, .sends_headers = false},
       as(long_prompts, "generic", false),
       false},
  };
}

Result<> measure() {
  fmt::print("| Provider | Items | Minutes | Of the allowed rate | Calls refused | Items failed | Met |\n");
  fmt::print("|---|---:|---:|---:|---:|---:|---|\n");
  for (const auto& [name, rules, job, has_target] : scenarios()) {
    Provider provider(rules);
    const JobResult result = TRY(run_job(job, rules, provider));
    const double rate = seconds(provider.shortest_time()) / seconds(result.time);
    const double refused = static_cast<double>(provider.refused()) / static_cast<double>(provider.calls());
    const bool is_met = rate >= least_part_of_rate && refused < most_refused && result.failed == 0;
    fmt::print("| {} | {} | {:.1f} | {:.1f}% | {:.1f}% | {} | {} |\n", name, job.items,
               seconds(result.time) / 60, 100 * rate, 100 * refused, result.failed,
               !has_target ? ""
               : is_met    ? "yes"
                           : "**no**");
  }
  return {};
}

}  // namespace
}  // namespace otium::bench

int main() {
  otium::log::set_level(otium::log::Level::off);
  const otium::Result<> measured = otium::bench::measure();
  if (!measured) fmt::print(stderr, "{}\n", measured.error().message);
  return measured ? 0 : 1;
}
