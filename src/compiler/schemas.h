#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "base/json.h"
#include "base/yaml.h"
#include "compiler/reporter.h"
#include "schema/schema.h"

namespace otium::compiler {

struct CompiledSchema {
  schema::Schema schema;
  Json inlined;
  std::string text;  // of `inlined`
};

// Compiles the schemas of one document against its `schemas`, and reports each problem where it was written.
class Schemas {
 public:
  explicit Schemas(Reporter& reporter) : reporter_(reporter) {}

  // Checks every named schema, used or not.
  void declare(const yaml::Node& named);

  // Call it when `schemas` could not be read. References to it are then not reported as further mistakes.
  void mark_unreadable() { is_unreadable_ = true; }

  // Returns null when the schema has a problem. This object owns the result.
  const CompiledSchema* compile(const yaml::Node& node);

 private:
  void report(const schema::Problems& problems, const yaml::Node* compiled);

  Reporter& reporter_;
  const yaml::Node* named_node_ = nullptr;
  Json named_;
  bool is_unreadable_ = false;
  std::map<std::string, CompiledSchema> by_source_;  // a cache, since many steps use one schema
  std::size_t inlined_bytes_ = 0;
};

}  // namespace otium::compiler
