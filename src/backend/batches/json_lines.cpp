#include "backend/batches/json_lines.h"

#include <utility>

#include "base/text.h"

namespace otium::backend {
namespace {

// Returns the index of the first of `delimiters` that is outside strings and nested values, or npos.
std::size_t find_top_level(std::string_view text, std::string_view delimiters) {
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char character = text[index];
    if (is_in_string) {
      if (character == '\\') ++index;
      is_in_string = character != '"';
    } else if (depth == 0 && delimiters.contains(character)) {
      return index;
    } else {
      is_in_string = character == '"';
      depth += int{character == '{' || character == '['} - int{character == '}' || character == ']'};
    }
  }
  return std::string_view::npos;
}

}  // namespace

JsonText JsonText::operator[](std::string_view name) const {
  std::string_view rest = trim(text);
  if (!rest.starts_with('{')) return {};
  do {
    rest.remove_prefix(1);
    const std::size_t end = find_top_level(rest, ",}");
    if (end == std::string_view::npos) return {};
    const std::string_view member = rest.substr(0, end);
    const std::size_t colon = find_top_level(member, ":");
    if (colon != std::string_view::npos && JsonText{member.substr(0, colon)}.parse().text() == name)
      return {trim(member.substr(colon + 1))};
    rest.remove_prefix(end);
  } while (rest.starts_with(','));
  return {};
}

Json JsonText::parse() const { return parse_json(text).value_or(Json()); }

Result<> LineBuffer::add(std::string_view chunk) {
  for (std::size_t end = 0; (end = chunk.find('\n')) != std::string_view::npos;
       chunk.remove_prefix(end + 1)) {
    append_to_line(chunk.substr(0, end));
    TRY(end_line());
  }
  append_to_line(chunk);
  return {};
}

Result<> LineBuffer::end_line() {
  const std::string line = std::exchange(line_, {});
  return line.empty() ? Result<>() : reader_({line}, std::exchange(is_truncated_, false));
}

void LineBuffer::append_to_line(std::string_view text) {
  const std::size_t free_bytes = max_line_bytes_ - line_.size();
  is_truncated_ |= text.size() > free_bytes;
  line_ += text.substr(0, free_bytes);
}

}  // namespace otium::backend
