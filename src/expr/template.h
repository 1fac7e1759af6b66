#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "expr/condition.h"
#include "expr/path.h"
#include "expr/scanner.h"
#include "expr/scope.h"

namespace otium::expr {

struct Binding {
  Path path;
  std::string text_after;
  bool is_shared = false;  // many items have the same value: it is an asset, or picks an asset's key
};

// Text with `${path}` in it.
struct Text {
  std::string start;
  std::vector<Binding> bindings;
};

// A binding that cannot be read is left out and added to `errors`, so that one pass finds them all.
Text parse_text(std::string_view source, std::vector<SyntaxError>& errors);

// A JSON value with bindings in it, and with parts that are there only when a condition holds.
struct Template {
  enum class Kind : std::uint8_t {
    constant,
    text,
    value,     // `text` is exactly one binding, whose value keeps its type
    sections,  // the texts of `parts`, joined
    array,
    object,
  };
  Kind kind = Kind::constant;
  std::string key;  // as a part of an object
  std::optional<Condition> when;
  Json constant;
  Text text;
  std::vector<Template> parts;
};

// Whatever has no value is noted in `missing` and left out.
Json fill(const Template& form, const Scope& scope, MissingValue& missing);

}  // namespace otium::expr
