#include "backend/cache_breakpoints.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "backend/content_parts.h"
#include "base/text.h"

namespace otium::backend {
namespace {

// A text is not split to add fewer bytes than this to the prefix.
constexpr std::size_t min_split_bytes = 256;

struct BreakpointPosition {
  std::size_t message_index = 0;
  std::size_t part_index = 0;
  std::size_t text_bytes = 0;  // Of that part's text, before the breakpoint.
};

// Returns the length of the longest prefix of `text` within `max_bytes` that ends between words, or 0 if
// `text` should not be split. It depends only on those bytes, unless the remainder is blank.
std::size_t find_split(std::string_view text, std::size_t max_bytes) {
  const std::size_t gap = text.substr(0, max_bytes).find_last_of(" \n");
  if (gap == std::string_view::npos || gap < min_split_bytes) return 0;
  return trim(text.substr(0, gap)).empty() || trim(text.substr(gap)).empty() ? 0 : gap + 1;
}

// Returns the last position within `prefix_bytes` of text that precedes every attachment and tool call.
std::optional<BreakpointPosition> find_breakpoint(const Json::Array& messages, std::size_t prefix_bytes) {
  std::optional<BreakpointPosition> position;
  for (std::size_t message_index = 0; message_index < messages.size(); ++message_index) {
    const Json& message = messages[message_index];
    if (message["role"].text() == "tool") break;
    const Json& content = message["content"];
    const std::size_t part_count = content.is_string() ? 1 : content.elements().size();
    for (std::size_t part_index = 0; part_index < part_count; ++part_index) {
      const Json& part_text = content.is_string() ? content : content.at(part_index)["text"];
      if (!part_text.is_string()) return position;
      const std::string_view text = part_text.text();
      if (text.size() > prefix_bytes) {
        const std::size_t split = find_split(text, prefix_bytes);
        return split > 0 ? BreakpointPosition{message_index, part_index, split} : position;
      }
      prefix_bytes -= text.size();
      if (!trim(text).empty()) position = {message_index, part_index, text.size()};
    }
    if (!message["tool_calls"].elements().empty()) break;
  }
  return position;
}

void add_breakpoint(Json::Array& messages, std::size_t prefix_bytes, const BreakpointFormat& format) {
  const std::optional<BreakpointPosition> position = find_breakpoint(messages, prefix_bytes);
  if (!position) return;
  Json& content = *messages[position->message_index].find("content");
  Json::Array parts = content.is_string() ? Json::Array{make_text_part(content.text())} : content.elements();
  Json& part = parts[position->part_index];
  const std::string text(part["text"].text());
  part.set("text", text.substr(0, position->text_bytes)).set(format.key, format.value);
  if (position->text_bytes < text.size()) {
    parts.insert(parts.begin() + static_cast<std::ptrdiff_t>(position->part_index) + 1,
                 make_text_part(text.substr(position->text_bytes)));
  }
  content = std::move(parts);
}

}  // namespace

bool has_cache_breakpoint(const Json& messages, std::string_view key) {
  return has_content_part(messages, [&](const Json& part) { return part.find(key) != nullptr; });
}

void add_cache_breakpoints(Json& messages, const Target& target, const BreakpointFormat& format) {
  const bool marks_fixed_text = target.fixed_bytes >= format.min_prefix_bytes;
  const bool marks_shared_text =
      target.shared.bytes >= (marks_fixed_text ? target.fixed_bytes : 0) + format.min_prefix_bytes;
  if (!messages.is_array() || !(marks_fixed_text || marks_shared_text)) return;
  Json::Array marked = messages.elements();
  if (marks_fixed_text) add_breakpoint(marked, target.fixed_bytes, format);
  if (marks_shared_text) add_breakpoint(marked, target.shared.bytes, format);
  messages = std::move(marked);
}

}  // namespace otium::backend
