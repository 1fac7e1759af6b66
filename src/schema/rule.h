#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "base/decimal.h"
#include "base/json.h"
#include "schema/pattern.h"

// A compiled schema: a graph of rules, each a list of checks. Every pointer and view points into the Graph.
namespace otium::schema {

struct Rule;
using Rules = std::vector<const Rule*>;

// Finds equal JSON values without comparing each pair.
struct ByValue {
  std::size_t operator()(const Json* value) const;
  bool operator()(const Json* left, const Json* right) const { return *left == *right; }
};
using ValueSet = std::unordered_set<const Json*, ByValue, ByValue>;

struct Types {
  static constexpr unsigned integer = 1U << 6;
  static constexpr unsigned all = (1U << 7) - 1;
  static constexpr unsigned bit(Json::Type type) { return 1U << static_cast<unsigned>(type); }

  unsigned bits = all;  // whatever allows a number also has `integer`

  bool admits(const Json& value) const;
  std::string describe() const;
};

struct Values {
  std::string_view keyword;
  std::vector<const Json*> listed;
  ValueSet set;
  unsigned type_bits = 0;  // of the listed values

  void add(const Json& value);
};

struct Bound {
  std::string_view keyword;
  const Json* written = nullptr;
  Decimal limit;
};

struct MultipleOf {
  const Json* written = nullptr;
  std::uint64_t digits = 1;
  std::int64_t exponent = 0;
};

// Of a string's characters, an array's elements or an object's members.
struct Size {
  std::string_view keyword;
  Json::Type of = Json::Type::string;
  std::size_t limit = 0;
};

struct Matches {
  std::string_view written;
  const Pattern* pattern = nullptr;
};

struct Items {
  Rules prefix;
  const Rule* rest = nullptr;
};

struct Contains {
  const Rule* rule = nullptr;
  std::size_t min = 1;
  std::size_t max = SIZE_MAX;
};

struct Unique {};

struct Members {
  std::vector<std::string_view> names;
  std::unordered_map<std::string_view, const Rule*> by_name;
  std::vector<std::pair<const Pattern*, const Rule*>> by_pattern;
  const Rule* others = nullptr;
};

struct Required {
  std::vector<std::string_view> names;
  std::unordered_set<std::string_view> set;
};

struct Names {
  const Rule* rule = nullptr;
};

struct Dependents {
  std::map<std::string_view, const Rule*> by_name;
};

struct Every {
  Rules rules;
};

struct Choice {
  Rules rules;
  bool exclusive = false;
};

struct Negation {
  const Rule* rule = nullptr;
};

struct Conditional {
  const Rule* test = nullptr;
  const Rule* then = nullptr;
  const Rule* otherwise = nullptr;
};

struct Unevaluated {
  Json::Type of = Json::Type::object;
  const Rule* rule = nullptr;
};

using Check = std::variant<Values, Bound, MultipleOf, Size, Matches, Items, Contains, Unique, Members,
                           Required, Names, Dependents, Every, Choice, Negation, Conditional, Unevaluated>;

struct Rule {
  const Json* source = nullptr;
  Types types;                // none for the schema `false`
  std::vector<Check> checks;  // any Unevaluated comes last
  const Rule* reference = nullptr;
  bool is_referenced = false;

  template <class T>
  const T* find() const {
    for (const Check& check : checks) {
      if (const T* found = std::get_if<T>(&check)) return found;
    }
    return nullptr;
  }
};

struct Graph {
  std::deque<Json> documents;
  std::deque<Rule> rules;  // the first is the root
  std::map<std::string_view, Pattern> patterns;
  std::unordered_map<const Json*, Rule*> by_source;
  std::unordered_map<const Rule*, std::string> names;  // of those that are referenced
};

// "a, b or c", shortened when there are many.
std::string list_choices(const std::vector<std::string>& choices);

}  // namespace otium::schema
