#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"
#include "schema/schema.h"

namespace otium::compiler {

// What is known of a value before a run: from a schema, or because the language itself makes the value.
// After a mistake the type is "any value", which causes no further findings. Cheap to copy.
class ValueType {
 public:
  using Fields = std::vector<std::pair<std::string, ValueType>>;

  ValueType() = default;
  explicit ValueType(schema::Shape shape) : shape_(std::move(shape)) {}
  static ValueType of(Json::Type type);
  static ValueType one_of(Json::Array values);
  static ValueType list_of(ValueType element);
  static ValueType record(Fields fields);

  bool may_be(Json::Type type) const;
  std::string describe() const;
  bool may_equal(const Json& value) const { return shape_.may_equal(value); }
  std::optional<Json::Array> values() const { return shape_.values(); }

  bool may_have(std::string_view name) const;
  std::optional<std::vector<std::string>> field_names() const;  // nullopt: any name may be there
  ValueType field(std::string_view name) const;
  ValueType element(std::optional<std::size_t> position = {}) const;

 private:
  struct BuiltIn;
  explicit ValueType(BuiltIn built_in);

  schema::Shape shape_;
  std::shared_ptr<const BuiltIn> built_in_;  // when set, `shape_` is not used
};

}  // namespace otium::compiler
