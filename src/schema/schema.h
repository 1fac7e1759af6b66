#pragma once

#include <cstddef>
#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

// JSON Schema, draft 2020-12. `format` is an annotation, as the draft has it.
namespace otium::schema {

// A mistake in a schema, or something in it that is not supported.
struct Problem {
  std::string schema_name;  // the named schema that holds it; empty for the one being compiled
  std::string pointer;      // within that schema: "/properties/age/type"
  std::string message;
};
using Problems = std::vector<Problem>;

// Names a place in a value and the rule that it breaks, never the value.
struct Violation {
  std::string code;      // the keyword: "type", "required", "enum", …
  std::string pointer;   // "/items/2/name"; empty for the whole value
  std::string expected;  // completes "expected …": "a string", "one of \"a\", \"b\""
};
using Violations = std::vector<Violation>;

struct Rule;
struct Graph;

// What a schema tells about a value before there is one, seen through $ref, allOf, anyOf and oneOf. Where it
// cannot tell, it allows. Cheap to copy, and it keeps its schema alive.
class Shape {
 public:
  Shape() = default;  // any value

  bool may_be(Json::Type type) const;  // an integer is a number
  bool is_any() const;                 // may be of every type
  std::string describe() const;        // "a string or null"

  // The names under `properties`, in order; nullopt when none are listed, so that any name may be there.
  std::optional<std::vector<std::string>> properties() const;
  bool may_have(std::string_view name) const;  // the same for one name, however many there are
  Shape property(std::string_view name) const;

  Shape element() const;  // any element of an array
  Shape element(std::size_t index) const;

  // Every value that it may have, when `enum` or `const` says so.
  std::optional<Json::Array> values() const;
  bool may_equal(const Json& value) const;  // by its types and values alone

  struct Term;

 private:
  friend class Schema;
  Shape(std::shared_ptr<const Graph> graph, std::shared_ptr<const Term> term);

  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<const Term> term_;
};

// Immutable and cheap to copy, so any thread may use it.
class Schema {
 public:
  // `named` is an object of the schemas that `#/schemas/NAME` refers to. Only those that are reached are
  // compiled; inside one, `#/$defs/…` is its own.
  static std::expected<Schema, Problems> compile(const Json& schema, const Json& named = {});

  // Empty when the value fits; else the first `limit` violations.
  Violations validate(const Json& value, std::size_t limit = 10) const;

  // Stands alone: references are replaced by their targets and keys keep their order. `$defs` remains only
  // for recursion, or where copying would make the schema huge.
  Json inlined() const;

  Shape shape() const;

 private:
  explicit Schema(std::shared_ptr<const Graph> graph) : graph_(std::move(graph)) {}

  std::shared_ptr<const Graph> graph_;
};

}  // namespace otium::schema
