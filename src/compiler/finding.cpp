#include "compiler/finding.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::compiler {
namespace {

std::string_view name_of(Severity severity) { return severity == Severity::error ? "error" : "warn"; }

std::string_view source_line(std::string_view source, int number) {
  if (source.starts_with("\uFEFF")) source.remove_prefix(3);
  for (; number > 1; --number) {
    const std::size_t end = source.find('\n');
    if (end == std::string_view::npos) return {};
    source.remove_prefix(end + 1);
  }
  return source.substr(0, source.find_first_of("\r\n"));
}

// Tabs and escape sequences would move the text away from its caret.
std::string printable(std::string_view text, std::size_t max_bytes) {
  std::string shown = excerpt(text, max_bytes);
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return shown;
}

}  // namespace

Json Finding::to_json() const {
  Json json = Json::object({{"severity", name_of(severity)}, {"code", code}, {"message", message}});
  if (!node.empty()) json.set("node", node);
  if (!path.empty()) json.set("path", path);
  json.set("line", line).set("column", column);
  return json;
}

bool has_errors(const Findings& findings) {
  return std::ranges::contains(findings, Severity::error, &Finding::severity);
}

std::string format_finding(const Finding& finding, std::string_view file_name, std::string_view source) {
  constexpr std::size_t most_before_caret = 100;
  constexpr std::size_t most_bytes = 400;
  std::string text = fmt::format("{}:{}:{}: {}[{}]: {}\n", file_name, finding.line, finding.column,
                                 name_of(finding.severity), finding.code, finding.message);
  std::string_view line = source_line(source, finding.line);
  if (trim(line).empty()) return text;

  auto before_caret = std::min(static_cast<std::size_t>(std::max(finding.column - 1, 0)), line.size());
  const bool is_cut = before_caret > most_before_caret;
  for (; before_caret > most_before_caret && !line.empty(); --before_caret) {
    line.remove_prefix(1);
    while (!line.empty() && count_characters(line.substr(0, 1)) == 0) line.remove_prefix(1);
  }
  const std::string number = std::to_string(finding.line);
  return text + fmt::format(" {} | {}{}\n {:{}} | {:>{}}\n", number, is_cut ? "…" : "",
                            printable(line, most_bytes), "", number.size(), "^",
                            before_caret + (is_cut ? 2 : 1));
}

}  // namespace otium::compiler
