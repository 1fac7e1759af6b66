#include "tables/text_lines.h"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::tables {

TextLines::TextLines(const std::vector<std::string>& lines) : TextLines(bytes_of(""), "", LineEnds::lf) {
  put_back(lines);
}

Result<std::optional<std::string>> TextLines::next() {
  if (put_back_.empty()) {
    const std::optional<LineSplitter::Line> line = TRY(splitter_.next());
    if (!line) return std::nullopt;
    return TRY(check(*line));
  }
  std::string line = std::move(put_back_.front());
  put_back_.pop_front();
  return line;
}

Result<std::vector<std::string>> TextLines::peek() {
  constexpr std::size_t enough_lines = 200;
  constexpr std::size_t enough_bytes = std::size_t{1} << 20;
  std::vector<std::string> lines;
  std::size_t bytes = 0;
  while (lines.size() < enough_lines && bytes < enough_bytes) {
    std::optional<std::string> line = TRY(next());
    if (!line) break;
    bytes += line->size();
    lines.push_back(*std::move(line));
  }
  put_back(lines);
  return lines;
}

void TextLines::put_back(std::vector<std::string> lines) {
  put_back_.insert(put_back_.begin(), std::make_move_iterator(lines.begin()),
                   std::make_move_iterator(lines.end()));
}

Result<std::string> TextLines::check(LineSplitter::Line line) {
  if (line.too_long) {
    return fail(Fault::too_large, "line_too_long",
                fmt::format("{}: line {} is longer than the limit of {}", file_name_, line.number,
                            format_bytes(max_line_bytes)));
  }
  if (line.number == 1 && line.text.starts_with(byte_order_mark)) {
    had_byte_order_mark_ = true;
    line.text.remove_prefix(byte_order_mark.size());
  }
  // UTF-16 without a byte-order mark can be valid UTF-8, but then every other byte is zero.
  const std::size_t zero = line.number == 1 ? line.text.find('\0') : std::string::npos;
  const std::size_t offset = std::min(find_invalid_utf8(line.text).value_or(zero), zero);
  if (offset == std::string::npos) return std::string(line.text);
  return fail(Fault::invalid, "not_utf8",
              fmt::format("{} is not UTF-8 text (line {}, byte {}); save it as {}", file_name_, line.number,
                          offset + 1, ends_ == LineEnds::lf_or_cr ? "\"CSV UTF-8\"" : "UTF-8"));
}

Result<std::optional<Json>> JsonLines::next() {
  const std::optional<LineSplitter::Line> line = TRY(splitter_.next());
  if (!line) return std::nullopt;
  // These lines wrap users' values, which may themselves be as deep as the limit.
  auto value = parse_json(line->text, 2 * max_json_depth);
  if (!value) return fail(Fault::internal, "damaged_line", "a line is not JSON: " + value.error().message);
  return std::optional<Json>(std::in_place, *std::move(value));
}

}  // namespace otium::tables
