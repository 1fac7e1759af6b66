#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

// YAML or JSON as a tree that remembers where and how everything was written.
namespace otium::yaml {

struct Position {
  int line = 1;
  int column = 1;  // in characters
};

enum class Kind : std::uint8_t { scalar, sequence, mapping };

// How a scalar was written. One tagged `!!str` counts as single-quoted.
enum class Style : std::uint8_t { plain, single_quoted, double_quoted, literal, folded };

struct Entry;

// Aliases and `<<` merges are already expanded; what they brought keeps the position of its anchor.
struct Node {
  Kind kind = Kind::scalar;
  Style style = Style::plain;
  Position position;
  std::uint32_t offset = 0;    // of `position` in the source, in bytes
  std::string text;            // a scalar as spelt ("1.10", "no"), with quotes, escapes and folding undone
  std::vector<Node> elements;  // of a sequence
  std::vector<Entry> entries;  // of a mapping, as written; no key repeats

  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_sequence() const { return kind == Kind::sequence; }
  bool is_mapping() const { return kind == Kind::mapping; }
  bool is_null() const { return type() == Json::Type::null; }  // nothing, `~` or `null`

  // By the YAML 1.2 core schema, so `no` is a string. So are `.inf` and `.nan`, which JSON cannot hold.
  Json::Type type() const;
  Json to_json() const;  // numbers keep their digits

  // Null when absent or when this is no mapping. Linear in the number of entries.
  const Node* find(std::string_view key) const;
  const Entry* find_entry(std::string_view key) const;

  // What a JSON pointer ("/properties/a/0") names, or the last node on the way there that exists.
  const Node& nearest(std::string_view pointer) const;
};

struct Entry {
  Node key;  // a scalar
  Node value;
};

struct Problem {
  std::string code;     // syntax, not_utf8, duplicate_key, too_large, too_deep or too_many_aliases
  std::string message;  // names the cause and the remedy
  Position position;
};

struct Limits {
  std::size_t max_bytes = std::size_t{1} << 20;
  std::size_t max_depth = 64;
  std::size_t max_alias_nodes = 100'000;                // all that aliases expand to
  std::size_t max_alias_bytes = std::size_t{16} << 20;  // the text in those nodes
  std::size_t max_nodes = 1'000'000;                    // as written, keys included
};

struct Document {
  std::optional<Node> root;       // absent when reading could not go on; a null scalar for an empty file
  std::vector<Problem> problems;  // in document order. Of a repeated key the first value is kept
};

Document parse(std::string_view source, const Limits& limits = {});

// Where the byte `index` of a scalar's text stands in `source`, through quotes, escapes and indentation.
// Linear in the length of the scalar.
Position locate(std::string_view source, const Node& scalar, std::size_t index);

// Whether a comment follows a text without quotes that was probably meant as more of it, as in `order #123`.
bool is_cut_at_hash(std::string_view source, const Node& scalar);

}  // namespace otium::yaml
