#include "compiler/paths/value_type.h"

#include <algorithm>
#include <array>

namespace otium::compiler {
namespace {

std::string describe_type(Json::Type type) {
  constexpr std::array words{"null", "a boolean", "a number", "a string", "an array", "an object"};
  return words.at(static_cast<std::size_t>(type));
}

}  // namespace

struct ValueType::BuiltIn {
  Json::Type type;
  ValueType element;
  std::optional<Fields> fields;
};

ValueType::ValueType(BuiltIn built_in) : built_in_(std::make_shared<const BuiltIn>(std::move(built_in))) {}

ValueType ValueType::of(Json::Type type) { return ValueType(BuiltIn{.type = type}); }

ValueType ValueType::one_of(Json::Array values) {
  const auto listed = schema::Schema::compile(Json::object({{"enum", std::move(values)}}));
  return listed ? ValueType(listed->shape()) : ValueType();
}

ValueType ValueType::list_of(ValueType element) {
  return ValueType(BuiltIn{.type = Json::Type::array, .element = std::move(element)});
}

ValueType ValueType::record(Fields fields) {
  return ValueType(BuiltIn{.type = Json::Type::object, .fields = std::move(fields)});
}

bool ValueType::may_be(Json::Type type) const {
  return built_in_ ? built_in_->type == type : shape_.may_be(type);
}

std::string ValueType::describe() const {
  return built_in_ ? describe_type(built_in_->type) : shape_.describe();
}

bool ValueType::may_have(std::string_view name) const {
  if (!built_in_) return shape_.may_have(name);
  return !built_in_->fields || std::ranges::contains(*built_in_->fields, name, &Fields::value_type::first);
}

std::optional<std::vector<std::string>> ValueType::field_names() const {
  if (!built_in_) return shape_.properties();
  if (!built_in_->fields) return std::nullopt;
  std::vector<std::string> names;
  for (const auto& [name, type] : *built_in_->fields) names.push_back(name);
  return names;
}

ValueType ValueType::field(std::string_view name) const {
  if (!built_in_) return ValueType(shape_.property(name));
  if (!built_in_->fields) return {};
  const auto found = std::ranges::find(*built_in_->fields, name, &Fields::value_type::first);
  return found == built_in_->fields->end() ? ValueType() : found->second;
}

ValueType ValueType::element(std::optional<std::size_t> position) const {
  if (built_in_) return built_in_->element;
  return ValueType(position ? shape_.element(*position) : shape_.element());
}

}  // namespace otium::compiler
