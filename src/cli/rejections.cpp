#include "cli/rejections.h"

#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/display.h"
#include "cli/run_set_report.h"

namespace otium::cli {
namespace {

std::vector<std::string> cures_for(const Json& step) {
  const std::int64_t examined = count_in(step["examined"]);
  const std::int64_t lenient = count_in(step["lenient_would_accept"]);
  const std::int64_t truncated = count_in(step["truncated"]);
  const auto share = [&](std::int64_t part) {
    return fmt::format("{} of {}{}", format_count(part),
                       examined < count_in(step["runs"]) ? "the first " : "", format_count(examined));
  };
  std::vector<std::string> cures;
  if (lenient > 0)
    cures.push_back(fmt::format("`lenient: true` under `output` would accept {}, free", share(lenient)));
  if (truncated > 0) cures.push_back(fmt::format("raise `max_tokens`, which cut off {}", share(truncated)));
  if (lenient + truncated >= examined) return cures;
  if (step["can_constrain"].is_true()) {
    cures.emplace_back("`constrain: true` under `output` has the server give one of the values");
  } else if (step["can_repair"].is_true()) {
    cures.emplace_back(
        "`on_invalid: { retry: 1, feedback: true }` under `output` shows the model its mistake");
  } else {
    cures.emplace_back(
        "show the form of a right answer in the prompt, or add a `fallback` to a larger model");
  }
  return cures;
}

}  // namespace

void print_rejections(const Json& rejections, std::string_view step_key) {
  constexpr std::size_t longest_answer = 100;
  for (const Json& step : rejections["nodes"].elements()) {
    if (step["node_key"].text() != step_key) continue;
    std::string_view label = "it said";
    for (const Json& answer : step["answers"].elements()) {
      print_summary_line(std::exchange(label, ""),
                         on_one_line(fmt::format("{} × {} (item {})", as_count(answer["count"]),
                                                 Json(excerpt(answer["text"].text(), longest_answer)).dump(),
                                                 excerpt(answer["custom_id"].text(), longest_answer))));
    }
    label = "cure";
    for (const std::string& cure : cures_for(step)) print_summary_line(std::exchange(label, ""), cure);
  }
}

}  // namespace otium::cli
