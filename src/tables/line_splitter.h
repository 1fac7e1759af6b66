#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tables/bytes.h"

namespace otium::tables {

inline constexpr std::size_t max_line_bytes = std::size_t{16} << 20;
inline constexpr std::string_view byte_order_mark = "\uFEFF";

// LF and CRLF always end a line. A lone CR does so in a table, since Excel for Mac writes it.
enum class LineEnds : std::uint8_t { lf, lf_or_cr };

// Cuts a stream into lines, the same however the stream is cut into pieces. It holds at most one line of
// `limit` bytes and one piece.
class LineSplitter {
 public:
  struct Line {
    std::int64_t number = 0;  // from 1
    std::string_view text;    // without its line end; valid until the next line is asked for
    bool too_long = false;    // then it has no text, and no line follows
  };

  explicit LineSplitter(ByteSource source, std::size_t limit = max_line_bytes, LineEnds ends = LineEnds::lf)
      : source_(std::move(source)), limit_(limit), ends_(ends) {}

  Result<std::optional<Line>> next();

  // Passes over blank lines, and drops a byte-order mark from any line: files that were joined have one at
  // the start of each part.
  Result<std::optional<Line>> next_filled();

 private:
  Result<> read_piece();
  std::size_t find_line_end(std::size_t from) const;

  ByteSource source_;
  std::size_t limit_;
  LineEnds ends_;
  std::string buffer_;
  std::size_t start_ = 0;  // of the next line, in the buffer
  std::int64_t number_ = 0;
  bool is_after_cr_ = false;
  bool has_source_ended_ = false;
};

}  // namespace otium::tables
