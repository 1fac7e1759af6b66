#include "backend/schema_limits.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace otium::backend {
namespace {

using Keywords = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Keywords words) { return std::ranges::contains(words, word); }

bool has_any(const Json& schema, Keywords keywords) {
  return std::ranges::any_of(keywords, [&](auto keyword) { return schema.find(keyword) != nullptr; });
}

void drop(Json& schema, Keywords keywords) {
  for (const auto keyword : keywords) schema.erase(keyword);
}

// Calls `visit` on a schema and then on each one inside it, so never on a property that merely has a
// keyword's name, nor on data under `enum` or `const`. `depth` counts the objects around it.
void for_each_schema(Json& schema, int depth, auto& visit) {
  visit(schema, depth);
  // Json gives its children only as const, but `schema` is ours to change.
  const auto descend = [&](const Json& child, int deeper) {
    for_each_schema(const_cast<Json&>(child), depth + deeper, visit);
  };
  for (const auto& [keyword, value] : schema.members()) {
    if (is_one_of(keyword, {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"})) {
      for (const auto& member : value.members()) descend(member.second, keyword == "properties" ? 1 : 0);
    } else if (is_one_of(keyword, {"allOf", "anyOf", "oneOf", "prefixItems"})) {
      for (const Json& element : value.elements()) descend(element, 0);
    } else if (value.is_object() &&
               is_one_of(keyword, {"items", "additionalProperties", "not", "if", "then", "else"})) {
      descend(value, 0);
    }
  }
}

bool is_common_format(std::string_view format) {
  return is_one_of(format,
                   {"date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"});
}

void drop_uncommon_format(Json& schema) {
  if (!is_common_format(schema["format"].text())) schema.erase("format");
}

// JSON Schema searches for a pattern, but a grammar matches it against the whole string. Under `^[A-Z]` a
// model could then say only one letter, and that would pass. So only a pattern for the whole string is sent.
bool spans_whole_string(std::string_view pattern) {
  if (!pattern.starts_with('^')) return false;
  int depth = 0;
  bool is_in_class = false;
  for (std::size_t at = 1; at < pattern.size(); ++at) {
    const char letter = pattern[at];
    if (letter == '\\') {
      ++at;
    } else if (is_in_class || letter == '[') {
      is_in_class = letter != ']';
    } else if (letter == '(' || letter == ')') {
      depth += letter == '(' ? 1 : -1;
    } else if (depth == 0 && (letter == '|' || letter == '$')) {
      return letter == '$' && at + 1 == pattern.size();
    }
  }
  return false;
}

bool gbnf_reads(std::string_view pattern) {
  const auto holds = [&](std::string_view part) { return pattern.contains(part); };
  return spans_whole_string(pattern) &&
         std::ranges::none_of(Keywords{"(?", "[:", "\\d", "\\D", "\\w", "\\W", "\\s", "\\S", "\\b", "\\p"},
                              holds);
}

bool may_be(const Json& schema, std::string_view type) {
  const auto is_it = [&](const Json& name) { return name.text() == type; };
  return is_it(schema["type"]) || std::ranges::any_of(schema["type"].elements(), is_it);
}

bool requires_exactly_its_properties(const Json& schema) {
  const auto names = [](const auto& range, auto name_of) {
    std::vector<std::string_view> sorted;
    sorted.reserve(range.size());
    for (const auto& element : range) sorted.emplace_back(name_of(element));
    std::ranges::sort(sorted);
    return sorted;
  };
  const auto listed =
      names(schema["properties"].members(), [](const auto& member) -> auto& { return member.first; });
  return !listed.empty() &&
         listed == names(schema["required"].elements(), [](const Json& name) { return name.text(); });
}

bool is_scalar(const Json& value) { return !value.is_array() && !value.is_object(); }

// Gives a bare `enum` or `const` of scalars the `type` that its values have.
void spell_out_type(Json& schema) {
  if (!has_any(schema, {"enum", "const"}) || has_any(schema, {"type"})) return;
  Json::Array types;
  for (const Json& value : schema.find("enum") ? schema["enum"].elements() : Json::Array{schema["const"]}) {
    if (!is_scalar(value)) return;
    const Json type = value.is_string()   ? "string"
                      : value.is_number() ? "number"
                      : value.is_bool()   ? "boolean"
                                          : "null";
    if (!std::ranges::contains(types, type)) types.push_back(type);
  }
  if (!types.empty()) schema.set("type", types.size() == 1 ? types.front() : Json(types));
}

// Moves the keywords that Anthropic refuses into the description, where the model still reads them.
void describe_other_keywords(Json& schema) {
  const auto is_taken = [](std::string_view keyword, const Json& value) {
    if (keyword == "minItems") return value.real() <= 1;
    if (keyword == "const") return is_scalar(value);
    if (keyword == "enum") return std::ranges::all_of(value.elements(), is_scalar);
    if (keyword == "format") return is_common_format(value.text()) || value.text() == "uri";
    return is_one_of(keyword, {"type", "properties", "required", "additionalProperties", "items", "anyOf",
                               "allOf", "$ref", "$defs", "title", "description"});
  };
  Json others = Json::object();
  for (const auto& [keyword, value] : schema.members()) {
    if (!is_taken(keyword, value)) others.set(keyword, value);
  }
  for (const auto& member : others.members()) schema.erase(member.first);
  drop(others, {"$schema", "$id", "$comment"});
  if (others.members().empty()) return;
  const std::string_view description = schema["description"].text();
  schema.set("description",
             std::string(description).append(description.empty() ? "" : "\n\n") + others.dump());
}

// Whether it can be closed to other properties without forbidding what it is meant to hold.
bool lists_its_properties(const Json& schema) {
  const auto is_listed = [&](const Json& name) { return schema["properties"].find(name.text()) != nullptr; };
  return !schema["properties"].members().empty() && !schema["additionalProperties"].is_object() &&
         !has_any(schema, {"patternProperties"}) &&
         std::ranges::all_of(schema["required"].elements(), is_listed);
}

class StrictMode {
 public:
  void operator()(Json& schema, int depth) {
    drop(schema, {"uniqueItems", "contains", "minContains", "maxContains", "minProperties", "maxProperties",
                  "propertyNames", "default", "examples"});
    drop_uncommon_format(schema);
    spell_out_type(schema);
    expressible_ &=
        depth < 10 && has_any(schema, {"type", "anyOf", "$ref"}) &&
        !(schema.find("$ref") != nullptr && schema.members().size() > 1) &&
        !has_any(schema, {"allOf", "oneOf", "not", "if", "patternProperties", "dependentRequired",
                          "dependentSchemas", "prefixItems", "unevaluatedProperties", "unevaluatedItems"});
    if (may_be(schema, "array")) expressible_ &= schema["items"].is_object();
    if (may_be(schema, "object")) {
      expressible_ &= requires_exactly_its_properties(schema) && !schema["additionalProperties"].is_object();
      schema.set("additionalProperties", false);
    }
    count(schema);
  }

  bool fits() const {
    return expressible_ && properties_ <= 5'000 && enum_values_ <= 1'000 && characters_ <= 120'000;
  }

 private:
  void count(const Json& schema) {
    properties_ += schema["properties"].members().size();
    enum_values_ += schema["enum"].elements().size();
    for (const auto& member : schema["properties"].members()) characters_ += member.first.size();
    for (const Json& value : schema["enum"].elements()) characters_ += value.text().size();
    characters_ += schema["const"].text().size();
  }

  bool expressible_ = true;
  std::size_t properties_ = 0;
  std::size_t enum_values_ = 0;
  std::size_t characters_ = 0;
};

}  // namespace

Json fit_xgrammar(Json schema) {
  auto fit = [](Json& part, int /*depth*/) {
    drop(part, {"multipleOf", "uniqueItems", "contains", "minContains", "maxContains", "propertyNames"});
    drop_uncommon_format(part);
    if (!spans_whole_string(part["pattern"].text())) part.erase("pattern");
    if (has_any(part, {"pattern", "format"})) drop(part, {"minLength", "maxLength"});
  };
  for_each_schema(schema, 0, fit);
  return schema;
}

Json fit_gbnf(Json schema) {
  // A bound is unrolled into the grammar, and a grammar with thousands of repetitions is refused.
  static constexpr double max_repetitions = 1000;
  auto fit = [](Json& part, int /*depth*/) {
    if (!gbnf_reads(part["pattern"].text())) part.erase("pattern");
    for (const auto* bound : {"minLength", "maxLength", "minItems", "maxItems"}) {
      if (part[bound].real() > max_repetitions) part.erase(bound);
    }
  };
  for_each_schema(schema, 0, fit);
  return schema;
}

std::optional<Json> fit_anthropic(Json schema) {
  constexpr std::ptrdiff_t max_optional_property_count = 24;
  std::ptrdiff_t optional_property_count = 0;
  bool is_expressible = true;
  auto fit = [&](Json& part, int /*depth*/) {
    if (has_any(part, {"oneOf"}) && !has_any(part, {"anyOf"}))
      part.set("anyOf", part["oneOf"]).erase("oneOf");
    is_expressible &= !has_any(part, {"prefixItems", "definitions"});
    if (may_be(part, "object")) {
      is_expressible &= lists_its_properties(part);
      optional_property_count +=
          std::ssize(part["properties"].members()) - std::ssize(part["required"].elements());
      part.set("additionalProperties", false);
    }
    describe_other_keywords(part);
    is_expressible &= has_any(part, {"type", "enum", "const", "anyOf", "allOf", "$ref"});
  };
  for_each_schema(schema, 0, fit);
  if (!is_expressible || optional_property_count > max_optional_property_count) return std::nullopt;
  return schema;
}

std::optional<Json> fit_strict_mode(Json schema) {
  if (schema["type"].text() != "object" || schema.find("anyOf") != nullptr) return std::nullopt;
  StrictMode strict;
  for_each_schema(schema, 0, strict);
  if (!strict.fits()) return std::nullopt;
  return schema;
}

}  // namespace otium::backend
