#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/result.h"

// Reads a provider's JSON Lines without parsing the responses in them, which can exceed the parser's limits.
namespace otium::backend {

// The text of a JSON value, which may be truncated. Empty for a value that is absent.
struct JsonText {
  std::string_view text;

  // The member of an object. Empty unless the member's value is complete within `text`.
  JsonText operator[](std::string_view name) const;
  Json parse() const;  // Null if `text` is not valid JSON.
};

// Twice the size of 2,048 embeddings with 3,072 dimensions, written as decimals.
inline constexpr std::size_t max_result_line_bytes = std::size_t{256} << 20;

// Splits the chunks of a download into lines, and truncates a line at `max_line_bytes`.
class LineBuffer {
 public:
  using Reader = std::function<Result<>(JsonText line, bool is_truncated)>;

  explicit LineBuffer(Reader reader, std::size_t max_line_bytes = max_result_line_bytes)
      : reader_(std::move(reader)), max_line_bytes_(max_line_bytes) {}

  Result<> add(std::string_view chunk);
  Result<> end_line();

 private:
  void append_to_line(std::string_view text);

  Reader reader_;
  std::size_t max_line_bytes_;
  std::string line_;
  bool is_truncated_ = false;
};

}  // namespace otium::backend
