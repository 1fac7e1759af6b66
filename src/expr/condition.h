#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "expr/path.h"
#include "expr/scanner.h"
#include "expr/scope.h"

namespace otium::expr {

enum class Operator : std::uint8_t {
  literal,
  path,
  has,
  size,
  has_key,  // `PATH in assets.NAME`, parsed as `in` and changed by the compiler
  list,
  negate,
  all,
  any,
  equal,
  unequal,
  less,
  at_most,
  greater,
  at_least,
  in,
};

// A `when` or a `that`, and each of its parts.
struct Condition {
  Operator op = Operator::literal;
  std::size_t offset = 0;  // of the operator, or of the term's start
  Json literal;
  Path path;  // for `path`, `has`, `size` and `has_key`
  std::vector<Condition> operands;

  bool has_path() const { return !path.segments.empty(); }
};

inline constexpr int max_condition_depth = 64;

Parsed<Condition> parse_condition(std::string_view text);

// Only `true` holds. An absent value reads as null, and `missing` notes it only when it is the output of a
// step that did not succeed.
bool holds(const Condition& condition, const Scope& scope, MissingValue& missing);

}  // namespace otium::expr
