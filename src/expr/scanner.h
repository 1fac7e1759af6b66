#pragma once

#include <cstddef>
#include <expected>
#include <string>
#include <string_view>

#include "expr/path.h"

namespace otium::expr {

struct SyntaxError {
  std::size_t offset = 0;  // in bytes
  std::string message;     // says what to write instead
  bool is_about_index = false;
};

template <class T>
using Parsed = std::expected<T, SyntaxError>;

// Whether a name can follow a dot.
bool is_plain_name(std::string_view name);

// Reads the words, literals and paths that templates and conditions share. Borrows its text.
class Scanner {
 public:
  explicit Scanner(std::string_view text, std::size_t offset = 0) : text_(text), offset_(offset) {}

  std::size_t offset() const { return offset_; }

  // These pass over white space first.
  std::string_view rest();
  std::string_view next_word();
  bool take(std::string_view symbol);
  bool take_word(std::string_view word);
  bool at_quote();
  Parsed<Path> path() { return path(false); }
  Parsed<Path> path_with_fallback();  // a path, and whatever `??` adds to it
  Parsed<std::string> quoted();
  Parsed<Json> number();
  Parsed<Json> object();

  std::unexpected<SyntaxError> error(std::string message) const;

 private:
  Parsed<Path> path(bool is_index);
  Parsed<void> subscript(Path& path, bool is_index);
  Parsed<Segment> name();
  Parsed<std::optional<Json>> literal();
  bool follows(char symbol) const { return offset_ < text_.size() && text_[offset_] == symbol; }
  std::unexpected<SyntaxError> nested_index() const;

  std::string_view text_;
  std::size_t offset_;
};

// A text that is one path, perhaps with `??`, and nothing else.
Parsed<Path> parse_path(std::string_view text);

}  // namespace otium::expr
