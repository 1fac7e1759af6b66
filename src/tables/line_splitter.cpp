#include "tables/line_splitter.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace otium::tables {

Result<std::optional<LineSplitter::Line>> LineSplitter::next() {
  if (std::exchange(is_after_cr_, false)) {
    if (start_ == buffer_.size()) TRY(read_piece());
    if (start_ < buffer_.size() && buffer_[start_] == '\n') ++start_;
  }
  std::size_t end = find_line_end(start_);
  while (end == buffer_.size() && !has_source_ended_ && end - start_ <= limit_) {
    const std::size_t searched = end - start_;
    TRY(read_piece());
    end = find_line_end(start_ + searched);
  }
  if (start_ == buffer_.size()) return std::nullopt;

  std::string_view text = std::string_view(buffer_).substr(start_, end - start_);
  if (text.size() > limit_) {
    has_source_ended_ = true;
    start_ = buffer_.size();
    return Line{.number = ++number_, .too_long = true};
  }
  is_after_cr_ = end < buffer_.size() && buffer_[end] == '\r';
  start_ = std::min(end + 1, buffer_.size());
  if (text.ends_with('\r')) text.remove_suffix(1);
  return Line{.number = ++number_, .text = text};
}

Result<std::optional<LineSplitter::Line>> LineSplitter::next_filled() {
  while (std::optional<Line> line = TRY(next())) {
    if (line->text.starts_with(byte_order_mark)) line->text.remove_prefix(byte_order_mark.size());
    if (line->too_long || !trim(line->text).empty()) return line;
  }
  return std::nullopt;
}

Result<> LineSplitter::read_piece() {
  if (has_source_ended_) return {};
  const std::string piece = TRY(source_());
  has_source_ended_ = piece.empty();
  buffer_.erase(0, std::exchange(start_, 0));
  buffer_ += piece;
  return {};
}

// Gives the buffer's size when there is none.
std::size_t LineSplitter::find_line_end(std::size_t from) const {
  if (ends_ == LineEnds::lf) return std::min(buffer_.find('\n', from), buffer_.size());
  const auto end = std::find_if(buffer_.begin() + static_cast<std::ptrdiff_t>(from), buffer_.end(),
                                [](char byte) { return byte == '\n' || byte == '\r'; });
  return static_cast<std::size_t>(end - buffer_.begin());
}

}  // namespace otium::tables
