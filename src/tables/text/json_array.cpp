#include "tables/text/json_array.h"

#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "tables/line_splitter.h"

namespace otium::tables {
namespace {

// Follows JSON a byte at a time, just far enough to know its strings and brackets.
struct JsonNesting {
  std::int64_t depth = 0;
  bool is_in_string = false;
  bool is_escaped = false;

  void pass(char byte) {
    if (std::exchange(is_escaped, false)) return;
    if (byte == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      is_escaped = byte == '\\';
    } else {
      depth += int{byte == '[' || byte == '{'} - int{byte == ']' || byte == '}'};
    }
  }
};

}  // namespace

Failure JsonArraySplitter::refuse(std::string_view why) const {
  return fail(Fault::invalid, "invalid_json_line", fmt::format("{} {}", file_name_, why));
}

Result<std::optional<char>> JsonArraySplitter::next_byte() {
  if (at_ == piece_.size()) {
    piece_ = TRY(source_());
    at_ = 0;
  }
  return piece_.empty() ? std::nullopt : std::optional(piece_[at_++]);
}

Result<> JsonArraySplitter::require_end() {
  while (const std::optional<char> byte = TRY(next_byte())) {
    if (!trim({&*byte, 1}).empty())
      return refuse("goes on after its JSON array; write one array, or one object a line");
  }
  return {};
}

Result<std::optional<std::string>> JsonArraySplitter::next() {
  std::string element;
  for (JsonNesting nesting; !is_closed_;) {
    const std::optional<char> byte = TRY(next_byte());
    if (!byte)
      return refuse("ends inside its JSON array; it was cut off, or a quote or a bracket is left open");
    if (!std::exchange(is_open_, is_open_ || byte == '[')) continue;
    nesting.pass(*byte);
    is_closed_ = nesting.depth < 0;
    if (is_closed_) TRY(require_end());
    if (!is_closed_ && (byte != ',' || nesting.depth > 0 || nesting.is_in_string)) {
      element += *byte;
    } else if (!trim(element).empty()) {
      return element;
    }
    if (element.size() > max_line_bytes)
      return refuse(
          fmt::format("has an element that is larger than the limit of {}", format_bytes(max_line_bytes)));
  }
  return std::nullopt;
}

std::string without_nan(std::string_view json) {
  std::string mended;
  for (JsonNesting nesting; !json.empty();) {
    const bool is_nan = !nesting.is_in_string && json.starts_with("NaN");
    nesting.pass(json.front());
    mended += is_nan ? "null" : json.substr(0, 1);
    json.remove_prefix(is_nan ? 3 : 1);
  }
  return mended;
}

}  // namespace otium::tables
