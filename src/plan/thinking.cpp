#include "plan/thinking.h"

#include <algorithm>

#include "base/text.h"

namespace otium::plan {
namespace {

constexpr std::string_view opening_tag = "<think>";
constexpr std::string_view closing_tag = "</think>";
constexpr std::string_view reasoning_opening_tag = "<reasoning>";
constexpr std::string_view reasoning_closing_tag = "</reasoning>";

std::string_view trim_leading_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

}  // namespace

std::string_view without_thinking(std::string_view text) {
  if (trim(text).starts_with(reasoning_opening_tag)) {
    const std::size_t end = text.find(reasoning_closing_tag);
    if (end == std::string_view::npos) return text;
    return trim_leading_space(text.substr(end + reasoning_closing_tag.size()));
  }
  const std::size_t end = text.find(closing_tag);
  if (end == std::string_view::npos) return text;
  const std::string_view thought = text.substr(0, end);
  const std::string_view rest = text.substr(end + closing_tag.size());
  const bool was_opened_in_prompt = !thought.contains(opening_tag) &&
                                    (thought.empty() || thought.ends_with('\n') || rest.starts_with('\n'));
  if (!was_opened_in_prompt && !trim(thought).starts_with(opening_tag)) return text;
  return trim_leading_space(rest);
}

bool is_only_thinking(std::string_view text) {
  const std::string_view answer = without_thinking(text);
  if (answer.size() < text.size()) return answer.empty();
  return trim(text).starts_with(opening_tag) || trim(text).starts_with(reasoning_opening_tag);
}

}  // namespace otium::plan
