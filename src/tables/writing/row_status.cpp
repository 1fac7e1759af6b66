#include "tables/writing/row_status.h"

#include <algorithm>

#include <fmt/core.h>

namespace otium::tables {
namespace {

constexpr std::size_t most_elements_explained = 3;

// "invalid_output (regex: expected a match)"
std::string reason_and_detail(const Json& failure) {
  const std::string_view detail = failure["detail"].text();
  return std::string(failure["reason"].text()) + (detail.empty() ? "" : fmt::format(" ({})", detail));
}

// They stand in the order of their elements.
const Json* find_left_out(const Json& node, std::size_t element) {
  const Json::Array& failures = node["left_out"].elements();
  const auto number_of = [](const Json& failure) {
    return static_cast<std::size_t>(failure["element"].integer().value_or(0));
  };
  const auto found = std::ranges::lower_bound(failures, element, {}, number_of);
  return found != failures.end() && number_of(*found) == element ? &*found : nullptr;
}

}  // namespace

std::string explain_step(std::string_view key, const Json& node, std::optional<std::size_t> element) {
  if (node["status"].text() == "failed") return fmt::format("{}: {}", key, reason_and_detail(node));
  if (element) {
    const Json* failure = find_left_out(node, *element);
    return failure ? fmt::format("{}: {}", key, reason_and_detail(*failure)) : "";
  }
  const Json::Array& failures = node["left_out"].elements();
  std::string text;
  for (std::size_t at = 0; at < std::min(failures.size(), most_elements_explained); ++at) {
    text += fmt::format("{} element {}: {}", at == 0 ? fmt::format("{}: left out", key) : ",",
                        failures[at]["element"].digits(), reason_and_detail(failures[at]));
  }
  if (failures.size() > most_elements_explained)
    text += fmt::format(", and {} more", failures.size() - most_elements_explained);
  return text;
}

std::string explain_row(const Json& line, const std::vector<std::string_view>& listed,
                        std::optional<std::size_t> element) {
  const bool has_succeeded = line["status"].text() == "succeeded";
  if (!has_succeeded && line["error"].is_object()) return std::string(line["error"]["message"].text());
  std::string reasons;
  for (const auto& [key, node] : line["nodes"].members()) {
    const std::string reason =
        explain_step(key, node, std::ranges::contains(listed, key) ? element : std::nullopt);
    if (!reason.empty()) reasons += (reasons.empty() ? "" : "; ") + reason;
  }
  return reasons.empty() && !has_succeeded ? std::string(line["outcome"].text()) : reasons;
}

bool is_left_out(const Json& line, const std::vector<std::string_view>& listed, std::size_t element) {
  return std::ranges::any_of(
      listed, [&](std::string_view key) { return find_left_out(line["nodes"][key], element) != nullptr; });
}

}  // namespace otium::tables
