#include "schema/placeholder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/crypto.h"

namespace otium::schema {
namespace {

constexpr int max_placeholder_depth = 32;
constexpr int shallow_depth = 6;  // deeper than this, optional parts are left out so that recursion ends
constexpr std::int64_t max_placeholder_size = 10'000;

std::size_t size_bound(const Json& schema, std::string_view keyword, std::int64_t otherwise) {
  return static_cast<std::size_t>(
      std::clamp<std::int64_t>(schema[keyword].integer().value_or(otherwise), 0, max_placeholder_size));
}

std::string_view type_to_make(const Json& schema) {
  for (const Json& name : schema["type"].elements()) {
    if (name.text() != "null") return name.text();
  }
  if (schema["type"].is_array()) return "null";
  if (schema["type"].is_string()) return schema["type"].text();
  if (schema.find("properties") != nullptr || schema.find("required") != nullptr) return "object";
  return schema.find("items") != nullptr || schema.find("prefixItems") != nullptr ? "array" : "string";
}

// Adds to `schema` what `other` asks for besides.
void merge_into(Json& schema, const Json& other) {
  for (const auto& [keyword, value] : other.members()) {
    Json* present = schema.find(keyword);
    if (present == nullptr) {
      schema.set(keyword, value);
    } else if (present->is_object()) {
      merge_into(*present, value);
    } else if (keyword == "required" && present->is_array()) {
      for (const Json& name : value.elements()) present->push_back(name);
    }
  }
}

Json placeholder_string(const Json& schema, std::size_t position) {
  const auto shortest = size_bound(schema, "minLength", 0);
  if (const Json& pattern = schema["pattern"]; pattern.is_string()) {
    const auto size = text_matching(pattern.text()).size();
    return text_matching(pattern.text(), (shortest > size ? shortest - size : 0) + position);
  }
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 6> formats{
      {{"date", "2000-01-01"},
       {"time", "00:00:00Z"},
       {"date-time", "2000-01-01T00:00:00Z"},
       {"email", "simulated@example.com"},
       {"uri", "https://example.com/simulated"},
       {"uuid", "00000000-0000-4000-8000-000000000000"}}};
  for (const auto& [name, example] : formats) {
    if (name == schema["format"].text()) return example;
  }
  auto text = position == 0 ? "simulated" : std::to_string(position + 1) + " simulated";
  text.resize(
      std::min(std::max(text.size(), shortest), size_bound(schema, "maxLength", max_placeholder_size)), '.');
  return text;
}

Json placeholder_number(const Json& schema, bool whole, std::size_t position) {
  const double above = schema["exclusiveMinimum"].real().value_or(-HUGE_VAL);
  const double below = schema["exclusiveMaximum"].real().value_or(HUGE_VAL);
  const double low = std::max(schema["minimum"].real().value_or(-HUGE_VAL), above);
  const double high = std::min(schema["maximum"].real().value_or(HUGE_VAL), below);
  const double step = schema["multipleOf"].real().value_or(1);

  const double nearest = std::max(low, std::min(0.0, high - step));
  double value = (std::ceil(nearest / step) + static_cast<double>(position)) * step;
  if (value <= above) value += step;
  if (!whole && (value > high || value >= below)) value = (low + high) / 2;
  const bool is_integer = value == std::floor(value) && std::abs(value) < 1e18;
  return is_integer ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

class PlaceholderMaker {
 public:
  explicit PlaceholderMaker(const Json& root) : root_(root) {}

  // `position` in an array keeps its elements distinct.
  Json make(const Json& schema, std::uint64_t seed, int depth, std::size_t position = 0) {
    if (depth > max_placeholder_depth || --budget_ < 0) return {};
    if (const Json* constant = schema.find("const")) return *constant;
    if (const auto& values = schema["enum"].elements(); !values.empty()) {
      return values[(seed % values.size() + position) % values.size()];
    }
    if (const auto simpler = unfold(schema, depth)) return make(*simpler, seed, depth + 1, position);

    const auto type = type_to_make(schema);
    if (type == "object") return make_object(schema, seed + position, depth, position);
    if (type == "array") return make_array(schema, seed, depth);
    if (type == "string") return placeholder_string(schema, position);
    if (type == "integer" || type == "number") return placeholder_number(schema, type == "integer", position);
    return type == "boolean" ? Json((seed + position) % 2 == 0) : Json();
  }

 private:
  // The schema with one reference or combination replaced by what it stands for.
  std::optional<Json> unfold(const Json& schema, int depth) const {
    for (const std::string_view keyword : {"$ref", "allOf", "anyOf", "oneOf"}) {
      const Json* value = schema.find(keyword);
      if (value == nullptr) continue;
      Json simpler = schema;
      simpler.erase(keyword);
      if (keyword == "$ref") {
        merge_into(simpler, follow(value->text()));
      } else if (keyword == "allOf") {
        for (const Json& part : value->elements()) merge_into(simpler, part);
      } else {
        merge_into(simpler, choose(value->elements(), depth));
      }
      return simpler;
    }
    return std::nullopt;
  }

  static Json choose(const Json::Array& branches, int depth) {
    if (branches.empty()) return {};
    const auto is_leaf = [](const Json& branch) {
      return branch.find("$ref") == nullptr && type_to_make(branch) != "object";
    };
    const auto leaf = std::ranges::find_if(branches, is_leaf);
    return depth > shallow_depth && leaf != branches.end() ? *leaf : branches.front();
  }

  const Json& follow(std::string_view reference) const {
    const Json* target = &root_;
    for (auto slash = reference.find('/'); slash != std::string_view::npos; slash = reference.find('/')) {
      reference.remove_prefix(slash + 1);
      target = &(*target)[reference.substr(0, reference.find('/'))];
    }
    return *target;
  }

  Json make_object(const Json& schema, std::uint64_t seed, int depth, std::size_t position) {
    const Json& properties = schema["properties"];
    const auto& required = schema["required"].elements();
    Json::Object members;
    for (const auto& [name, property] : properties.members()) {
      const bool is_required = std::ranges::contains(required, name, &Json::text);
      if (is_required || (depth <= shallow_depth && property.is_object())) {
        members.emplace_back(name, make(property, stable_hash(name, seed), depth + 1, position));
      }
    }
    Json object(std::move(members));
    for (const Json& name : required) {
      if (properties.find(name.text()) != nullptr) continue;
      object.set(name.text(), make(schema["additionalProperties"], seed, depth + 1));
    }
    return object;
  }

  Json make_array(const Json& schema, std::uint64_t seed, int depth) {
    const auto& leading = schema["prefixItems"].elements();
    const std::size_t usual = leading.empty() && depth <= shallow_depth ? 2 : leading.size();
    const auto count = std::min(std::max(usual, size_bound(schema, "minItems", 0)),
                                size_bound(schema, "maxItems", max_placeholder_size));
    Json::Array elements;
    for (std::size_t index = 0; index < count; ++index) {
      const bool leads = index < leading.size();
      const auto position = !leads && schema["uniqueItems"].is_true() ? index : 0;
      elements.push_back(make(leads ? leading[index] : schema["items"], seed, depth + 1, position));
    }
    return elements;
  }

  const Json& root_;
  std::int64_t budget_ = max_placeholder_size;
};

}  // namespace

Json make_placeholder(const Json& schema, std::uint64_t seed) {
  return PlaceholderMaker(schema).make(schema, seed, 0);
}

}  // namespace otium::schema
