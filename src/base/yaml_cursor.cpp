#include <algorithm>
#include <charconv>

#include "base/yaml_events.h"

namespace otium::yaml {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r'; }
bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

// How one character of a scalar is written.
struct Spelling {
  std::size_t bytes = 1;
  bool is_blank = false;
};

Spelling spelling_of_escape(std::string_view rest) {
  const std::size_t kind = std::string_view("xuU").find(rest[1]);
  if (kind == std::string_view::npos) {
    return {2, is_blank(rest[1]) || rest[1] == 'n' || rest[1] == 't' || rest[1] == 'r'};
  }
  const std::string_view hex = rest.substr(2, std::size_t{2} << kind);
  std::uint32_t code = 0;
  std::from_chars(hex.begin(), hex.end(), code, 16);
  const bool is_pair = code >= 0xD800 && code < 0xDC00;
  return {(2 + hex.size()) * (is_pair ? 2 : 1), code < 0x80 && is_blank(static_cast<char>(code))};
}

Spelling next_spelling(std::string_view rest, char quote) {
  if (quote == '\'' && rest.starts_with("''")) return {2, false};
  if (quote == '"' && rest.size() > 1 && rest[0] == '\\') return spelling_of_escape(rest);
  return {1, !rest.empty() && is_blank(rest[0])};
}

void skip_until(Cursor& cursor, std::size_t length) {
  cursor.to_offset(cursor.offset() + std::min(length, cursor.rest().size()));
}

// Passes an anchor, a tag, a block header or an opening quote, and gives the quote.
char enter_scalar(Cursor& cursor, Style style) {
  while (cursor.rest().starts_with('&') || cursor.rest().starts_with('!')) {
    skip_until(cursor, cursor.rest().find_first_of(" \t\r\n"));
    skip_until(cursor, cursor.rest().find_first_not_of(" \t\r\n"));
  }
  if (style == Style::literal || style == Style::folded) {
    skip_until(cursor, cursor.rest().find_first_of("\r\n"));
  } else if (cursor.rest().starts_with('"') || cursor.rest().starts_with('\'')) {
    const char quote = cursor.rest()[0];
    cursor.step();
    return quote;
  }
  return '\0';
}

}  // namespace

Cursor::Cursor(std::string_view source)
    : source_(source), offset_(source.starts_with(byte_order_mark) ? byte_order_mark.size() : 0) {}

Cursor::Cursor(std::string_view source, const Node& node)
    : source_(source), offset_(std::min<std::size_t>(node.offset, source.size())), position_(node.position) {}

void Cursor::step() {
  if (offset_ == source_.size()) return;
  const char passed = source_[offset_++];
  while (offset_ < source_.size() && !starts_character(source_[offset_])) ++offset_;
  ++character_;
  ++position_.column;
  if (passed == '\n' || (passed == '\r' && !rest().starts_with('\n'))) position_ = {position_.line + 1, 1};
}

Cursor& Cursor::to_offset(std::size_t offset) {
  while (offset_ < offset && offset_ < source_.size()) step();
  return *this;
}

Cursor& Cursor::to_character(std::size_t index) {
  while (character_ < index && offset_ < source_.size()) step();
  return *this;
}

std::string_view Cursor::line_so_far() const {
  const std::string_view before = source_.substr(0, offset_);
  return before.substr(before.find_last_of("\r\n") + 1);
}

// Folding and indentation change only white space, so the nth other character of the text is the nth other
// character of the source.
Position locate(std::string_view source, const Node& scalar, std::size_t index) {
  if (scalar.text.empty()) return scalar.position;
  Cursor cursor(source, scalar);
  const char quote = enter_scalar(cursor, scalar.style);
  const auto pass_one = [&] { skip_until(cursor, next_spelling(cursor.rest(), quote).bytes); };
  for (std::size_t at = 0; at <= index && at < scalar.text.size(); ++at) {
    if (is_blank(scalar.text[at]) || !starts_character(scalar.text[at])) continue;
    while (next_spelling(cursor.rest(), quote).is_blank) pass_one();
    if (at < index) pass_one();
  }
  return cursor.position();
}

}  // namespace otium::yaml
