#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/json.h"
#include "expr/condition.h"
#include "expr/path.h"
#include "expr/template.h"
#include "plan/lists/split.h"
#include "schema/schema.h"

namespace re2 {
class RE2;
}

// What the compiler writes and plan/evaluate.h reads.
namespace otium::plan {

// The list of a `for_each` or a `reduce`.
struct List {
  expr::Path path;
  std::size_t max = 0;             // elements
  std::size_t chunk = 0;           // 0: one element a task, not wrapped in a list
  std::optional<PieceSize> split;  // `path` names a text, and the elements are its pieces
  bool has_gaps = false;  // it is an earlier step's output, in which null stands for what that left out
  std::optional<std::vector<expr::Segment>> group_by;  // the place of the key in an element
};

struct FitsSchema {
  schema::Schema schema;
};

struct MatchesPattern {
  std::shared_ptr<const re2::RE2> pattern;
};

struct IsOneOf {
  Json::Object values;  // by how each is spelt
};

struct HasLength {
  std::size_t min = 0;
  std::optional<std::size_t> max;
};

struct Satisfies {
  expr::Condition condition;
  std::string expected;
};

using Validator = std::variant<FitsSchema, MatchesPattern, IsOneOf, HasLength, Satisfies>;

struct Logic {
  std::optional<expr::Condition> when;
  std::vector<expr::Path> after;  // each names a step
  std::optional<List> list;
  expr::Template request;
  std::vector<Validator> validators;
  bool is_lenient = false;
  bool is_constrained = false;                 // the server is asked for a value of the `one_of`
  std::vector<expr::Path> judged_against;      // outputs of other steps that the validators always read
  std::optional<expr::Template> learned_text;  // what its shortcut learns from

  template <class Kind>
  const Kind* find_validator() const {
    for (const Validator& validator : validators) {
      if (const auto* found = std::get_if<Kind>(&validator)) return found;
    }
    return nullptr;
  }
};

}  // namespace otium::plan
