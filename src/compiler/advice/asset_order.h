#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "compiler/reporter.h"
#include "expr/condition.h"
#include "expr/template.h"

namespace otium::compiler {

// Reads one prompt from its start, and warns of each asset that comes after text that varies between items.
// A model server caches only a shared prefix, so it would read such an asset afresh for every item.
class AssetOrder {
 public:
  AssetOrder(Reporter& reporter, bool is_set_step) : reporter_(reporter), is_set_step_(is_set_step) {}

  // Takes the next text of the prompt.
  void pass(const expr::Text& text, const yaml::Node& scalar);

  // Takes the `when` of a message or section. Call it after their text, since the condition makes only what
  // follows them vary.
  void pass(const expr::Condition& condition);

  // Marks the bindings that take the same value for many items.
  void mark_shared(expr::Template& messages) const;

 private:
  void check(const expr::Path& asset, const yaml::Node& scalar);
  void vary_by(const expr::Path& path);
  bool varies(const expr::Path& path) const;

  Reporter& reporter_;
  bool is_set_step_;
  // The first two paths that vary. Two are enough to find one that is not a given asset's own index.
  std::vector<std::string> varying_;
  std::set<std::string> indexes_;
  std::set<std::string> reported_;
};

}  // namespace otium::compiler
