#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/yaml.h"
#include "compiler/passes.h"
#include "compiler/paths/value_type.h"
#include "expr/path.h"
#include "expr/scanner.h"

namespace otium::compiler {

// Where in a step a path stands, which decides what it may name.
struct Site {
  PartialPlan& partial;
  PartialStep& step;
  std::optional<ValueType> each;  // a record of what `each` has here
  bool judges_answer = false;
  const plan::ResultShape* result = nullptr;  // when it stands in that, and not in a step
};

// Binds the paths in one scalar to what they name, and records the step's edges. A path whose root names
// nothing is reported and stays unbound. One that only disagrees with a schema is reported and bound, since a
// run can still look it up.
class Binder {
 public:
  Binder(const Site& site, const yaml::Node& scalar) : site_(site), scalar_(scalar) {}

  ValueType bind(expr::Path& path) const;

  // The same for a path whose value is put somewhere, and which may have `??`.
  ValueType bind_value(expr::Path& path) const;

  // Checks `fields` against an `element` of the list, and gives their type.
  ValueType check_field_of(expr::Path list, const ValueType& element,
                           const std::vector<expr::Segment>& fields) const;

  // The right side of `PATH in assets.NAME`.
  void bind_keys_of(expr::Path& asset) const;

  // The number of the step whose key is `segment`. An unknown key is reported.
  std::optional<std::size_t> find_step(const expr::Segment& segment) const;

  // Records that this step waits for that one. Reports it and returns false where their scopes forbid that.
  bool depend_on(std::size_t number, std::size_t offset) const;

  void error(std::size_t offset, std::string code, std::string message) const;
  void error(const expr::SyntaxError& problem) const;
  void type_mismatch(std::size_t offset, std::string message) const;  // an error in a new document only
  const Reporter& reporter() const { return site_.partial.reporter; }

 private:
  // What the first `length` segments of a path name.
  struct BoundRoot {
    expr::Root root;
    std::size_t length;
    ValueType type;
    bool is_member = false;  // a run finds it as a field of what the first segment names
  };

  std::optional<BoundRoot> bind_root(expr::Path& path) const;
  std::optional<BoundRoot> bind_input(const expr::Path& path) const;
  bool names_file(const expr::Path& path) const;
  std::optional<BoundRoot> bind_step(expr::Path& path) const;
  std::optional<BoundRoot> bind_set(const expr::Path& path) const;
  std::optional<BoundRoot> bind_each(const expr::Path& path) const;
  std::optional<BoundRoot> bind_asset(expr::Path& path) const;
  const DeclaredAsset* find_asset(const expr::Path& path) const;
  bool bind_index(expr::Path& index) const;
  ValueType descend(const expr::Path& path, std::size_t from, ValueType type) const;
  bool expect_field(const expr::Path& path, std::size_t at, const std::vector<std::string>& names) const;
  std::string describe_unknown_field(const expr::Path& path, std::size_t at,
                                     const std::vector<std::string>& names) const;
  std::nullopt_t out_of_scope(std::size_t offset, std::string message) const;
  bool is_set_step() const { return site_.step.is_scope_known && site_.step.step.set_scope; }
  bool is_item_step() const { return site_.step.is_scope_known && !site_.step.step.set_scope; }

  const Site& site_;
  const yaml::Node& scalar_;
};

// Parses a condition, binds its paths and checks its types. Nothing when it cannot be parsed.
std::optional<expr::Condition> read_condition(const Site& site, const yaml::Node& scalar);

}  // namespace otium::compiler
