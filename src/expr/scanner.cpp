#include "expr/scanner.h"

#include <algorithm>

#include "base/result.h"
#include "base/text.h"

namespace otium::expr {
namespace {

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

bool is_name_byte(char byte) {
  return is_digit(byte) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
         byte == '-' || static_cast<unsigned char>(byte) >= 0x80;
}

std::string_view leading_name(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_name_byte)};
}

// The inside of a string in single quotes, as the inside of a JSON string.
std::string requote(std::string_view inside) {
  std::string json;
  for (std::size_t i = 0; i < inside.size(); ++i) {
    const bool is_escaped = inside[i] == '\\';
    const char byte = is_escaped ? inside[++i] : inside[i];
    if (is_escaped ? byte != '\'' : byte == '"') json += '\\';
    json += byte;
  }
  return json;
}

}  // namespace

bool is_plain_name(std::string_view name) { return !name.empty() && leading_name(name) == name; }

std::string_view Scanner::rest() {
  offset_ = std::min(text_.find_first_not_of(" \t\r\n", offset_), text_.size());
  return text_.substr(offset_);
}

std::string_view Scanner::next_word() { return leading_name(rest()); }

bool Scanner::take(std::string_view symbol) {
  if (!rest().starts_with(symbol)) return false;
  offset_ += symbol.size();
  return true;
}

bool Scanner::take_word(std::string_view word) { return next_word() == word && take(word); }

bool Scanner::at_quote() { return rest().starts_with('"') || follows('\''); }

std::unexpected<SyntaxError> Scanner::error(std::string message) const {
  return std::unexpected(SyntaxError{offset_, std::move(message)});
}

std::unexpected<SyntaxError> Scanner::nested_index() const {
  return std::unexpected(SyntaxError{
      offset_, "an index is one level deep and ends its path; write assets.NAME[input.field]", true});
}

Parsed<std::string> Scanner::quoted() {
  const std::string_view text = rest();
  std::size_t end = 1;
  while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
  if (end >= text.size()) return error(std::string("this string is never closed; end it with ") + text[0]);
  const auto value = parse_json('"' + requote(text.substr(1, end - 1)) + '"');
  if (!value)
    return error(R"(a string takes JSON's escapes only; write \\ for a backslash, \n for a line end)");
  offset_ += end + 1;
  return std::string(value->text());
}

Parsed<Json> Scanner::number() {
  const std::string_view text = rest();
  const auto* end = std::ranges::find_if_not(
      text, [](char byte) { return is_name_byte(byte) || byte == '.' || byte == '+'; });
  const std::string_view digits(text.begin(), end);
  auto value = parse_json(digits);
  if (!value)
    return error("'" + excerpt(digits, 40) + "' is not a number; write one as JSON does, or quote it");
  offset_ += digits.size();
  return *std::move(value);
}

Parsed<Json> Scanner::object() {
  std::string_view text = rest();
  auto value = parse_json(text);
  if (!value && value.error().kind == JsonError::Kind::trailing_text) {
    text = text.substr(0, value.error().offset);
    value = parse_json(text);
  }
  if (!value) return error(R"(an object is written as JSON, such as {"a": 1})");
  offset_ += text.size();
  return *std::move(value);
}

Parsed<Segment> Scanner::name() {
  Segment segment{.name = std::string(leading_name(text_.substr(offset_))), .offset = offset_};
  if (segment.name.empty())
    return error(R"(expected a name after the dot; write an odd one as ["odd name"])");
  offset_ += segment.name.size();
  return segment;
}

Parsed<void> Scanner::subscript(Path& path, bool is_index) {
  const std::string_view word = next_word();
  Segment segment{.offset = offset_};
  if (take("*")) {
    segment.is_every = true;
    path.segments.push_back(std::move(segment));
  } else if (at_quote()) {
    segment.name = TRY(quoted());
    path.segments.push_back(std::move(segment));
  } else if (word.empty() || is_digit(word[0]) || word[0] == '-') {
    segment.position = parse_integer(word);
    if (!segment.position || word[0] == '-')
      return error(R"(expected a position from 0, * for every element, or a "name" in quotes)");
    offset_ += word.size();
    path.segments.push_back(std::move(segment));
  } else if (is_index) {
    return nested_index();
  } else {
    path.index.push_back(TRY(this->path(true)));
  }
  if (!take("]")) return error("expected ] here");
  return {};
}

Parsed<Path> Scanner::path(bool is_index) {
  if (rest().starts_with("${")) return error("a path is written bare here; leave out ${ and }");
  if (next_word().empty()) return error("expected a path, such as input.text or nodes.KEY.output");
  Path path;
  path.segments.push_back(TRY(name()));
  while (follows('.') || follows('[')) {
    if (!path.index.empty()) return nested_index();
    if (text_[offset_++] == '.') {
      path.segments.push_back(TRY(name()));
    } else if (rest().starts_with("${")) {
      return error("an index is a bare path; leave out ${ and }");
    } else {
      TRY(subscript(path, is_index));
    }
  }
  return path;
}

// Nullopt where a path comes next.
Parsed<std::optional<Json>> Scanner::literal() {
  const std::string_view word = next_word();
  if (at_quote()) return Json(TRY(quoted()));
  if (!word.empty() && (is_digit(word[0]) || word[0] == '-')) return TRY(number());
  if (take("[]")) return Json::array();
  if (take_word("true") || take_word("false") || take_word("null")) return parse_json(word).value();
  return std::nullopt;
}

Parsed<Path> Scanner::path_with_fallback() {
  Path first = TRY(path());
  while (!first.default_value && take("??")) {
    first.default_value = TRY(literal());
    if (!first.default_value) first.alternatives.push_back(TRY(path()));
  }
  if (rest().starts_with("??")) return error("nothing after a literal is ever tried; put the literal last");
  return first;
}

Parsed<Path> parse_path(std::string_view text) {
  Scanner scanner(text);
  Path path = TRY(scanner.path_with_fallback());
  if (!scanner.rest().empty()) return scanner.error("expected one path and nothing after it");
  return path;
}

}  // namespace otium::expr
