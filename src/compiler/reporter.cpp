#include "compiler/reporter.h"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::compiler {
namespace {

using FindingsByNode = std::multimap<const yaml::Node*, Finding*>;

// One walk of the document names every finding's place, so that no reader has to carry its own path.
void name_places(const yaml::Node& node, std::string& path, std::string_view step,
                 const FindingsByNode& wanted) {
  for (auto [found, end] = wanted.equal_range(&node); found != end; ++found) {
    found->second->node = step;
    found->second->path = path;
  }
  const std::size_t length = path.size();
  const bool holds_steps = path == "nodes";
  for (std::size_t i = 0; i < node.elements.size(); ++i) {
    path += fmt::format("[{}]", i);
    name_places(node.elements[i], path, step, wanted);
    path.resize(length);
  }
  for (const auto& [key, value] : node.entries) {
    const std::string name = excerpt(key.text);
    path += (length == 0 ? "" : ".") + name;
    name_places(key, path, holds_steps ? name : step, wanted);
    name_places(value, path, holds_steps ? name : step, wanted);
    path.resize(length);
  }
}

}  // namespace

void Reporter::error(Place place, std::string code, std::string message) {
  ++error_count_;
  add(place, {.code = std::move(code), .message = std::move(message)});
}

void Reporter::error_if_new(Place place, std::string code, std::string message) {
  if (strictness_ == Strictness::new_document) error(place, std::move(code), std::move(message));
}

void Reporter::warn(Place place, std::string code, std::string message) {
  // Warnings alone must not fill the list, which would refuse a workflow that can run.
  if (notes_.size() >= max_findings / 2) return;
  add(place, {.severity = Severity::warn, .code = std::move(code), .message = std::move(message)});
}

void Reporter::add(Place place, Finding finding) {
  if (!is_full()) notes_.push_back({place, std::move(finding)});
}

std::string Reporter::advice(std::string_view word, std::span<const std::string> names,
                             std::string_view if_none) const {
  if (names.empty() || is_full()) return std::string(if_none);
  if (const auto meant = near_miss(word, names)) return fmt::format("did you mean {}?", in_quotes(*meant));
  return names.size() == 1 ? "there is only " + in_quotes(names[0]) : "write " + alternatives(names);
}

Findings Reporter::findings() const {
  if (notes_.empty()) return {};
  Findings findings;
  findings.reserve(notes_.size());
  FindingsByNode by_node;
  for (const auto& [place, finding] : notes_) {
    const auto position =
        place.offset ? yaml::locate(source_, *place.node, *place.offset) : place.node->position;
    Finding& placed = findings.emplace_back(finding);
    placed.line = position.line;
    placed.column = position.column;
    by_node.emplace(place.node, &placed);
  }
  std::string path;
  name_places(root_, path, "", by_node);

  const auto identity = [](const Finding& one) {
    return std::tie(one.line, one.column, one.code, one.message);
  };
  std::ranges::stable_sort(findings, {}, identity);
  findings.erase(std::ranges::unique(findings, {}, identity).begin(), findings.end());
  if (is_full()) {
    findings.push_back({.code = "too_many_findings",
                        .message = fmt::format(
                            "only the first {} findings are shown; fix them and check again", max_findings),
                        .line = findings.back().line,
                        .column = findings.back().column});
  }
  return findings;
}

std::string in_quotes(std::string_view word) { return "'" + excerpt(word, 80) + "'"; }

std::string alternatives(std::span<const std::string> names) {
  constexpr std::size_t most_listed = 20;
  std::string listed;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i == most_listed && i + 1 < names.size())
      return fmt::format("{} or one of {} more", listed, names.size() - i);
    if (i > 0) listed += i + 1 == names.size() ? " or " : ", ";
    listed += excerpt(names[i], 80);
  }
  return listed;
}

}  // namespace otium::compiler
