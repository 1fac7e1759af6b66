#include "schema/keywords.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/text.h"
#include "schema/rule.h"

namespace otium::schema {
namespace {

const std::map<std::string_view, ValueForm>& keyword_table() {
  static const auto table = [] {
    std::map<std::string_view, ValueForm> keywords;
    const auto add = [&](ValueForm form, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) keywords.emplace(name, form);
    };
    add(ValueForm::annotation,
        {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "format",
         "$comment", "contentEncoding", "contentMediaType", "contentSchema"});
    // Not in the draft, but written by Pydantic, Zod and OpenAPI tools.
    add(ValueForm::annotation, {"discriminator", "example", "id", "errorMessage", "markdownDescription",
                                "enumNames", "propertyOrdering"});
    add(ValueForm::anything, {"const"});
    add(ValueForm::text, {"$schema", "$id", "$ref", "$anchor", "$dynamicAnchor", "pattern"});
    add(ValueForm::flag, {"uniqueItems"});
    add(ValueForm::count, {"minLength", "maxLength", "minItems", "maxItems", "minContains", "maxContains",
                           "minProperties", "maxProperties"});
    add(ValueForm::number, {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"});
    add(ValueForm::list, {"enum"});
    add(ValueForm::names, {"required"});
    add(ValueForm::types, {"type"});
    add(ValueForm::schema,
        {"not", "if", "then", "else", "contains", "additionalItems", "additionalProperties", "propertyNames",
         "unevaluatedItems", "unevaluatedProperties"});
    add(ValueForm::schema_list, {"allOf", "anyOf", "oneOf", "prefixItems"});
    add(ValueForm::schema_or_list, {"items"});
    add(ValueForm::schema_map,
        {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"});
    add(ValueForm::names_map, {"dependentRequired"});
    add(ValueForm::schema_or_names_map, {"dependencies"});
    return keywords;
  }();
  return table;
}

// In the order of Json::Type, and of the bits of Types.
const std::vector<std::string>& type_names() {
  static const std::vector<std::string> names{"null",  "boolean", "number", "string",
                                              "array", "object",  "integer"};
  return names;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates,
                       std::string_view otherwise) {
  const auto meant = near_miss(word, candidates);
  return meant ? fmt::format("did you mean `{}`?", *meant) : std::string(otherwise);
}

std::string explain_unknown_keyword(std::string_view keyword) {
  if (keyword == "nullable") return R"(`nullable` is not JSON Schema; write `type: [string, "null"]`)";
  if (keyword == "$dynamicRef" || keyword == "$recursiveRef") {
    return fmt::format("`{}` is not supported; use `$ref`", keyword);
  }
  std::vector<std::string> known;
  for (const auto& [name, form] : keyword_table()) known.emplace_back(name);
  return fmt::format(
      "`{}` is not a schema keyword; {}", excerpt(keyword, 80),
      suggestion(keyword, known, "a field goes under `properties`, and a note starts with `x-`"));
}

std::string explain_bad_type(const Json& type) {
  const auto unknown = std::ranges::find_if_not(
      type.elements(), [](const Json& name) { return name.is_string() && parse_types(name); });
  const Json& culprit = unknown == type.elements().end() ? type : *unknown;
  if (culprit.is_null()) return R"(the type null needs quotes in YAML: write "null")";
  return fmt::format("{} is not a type; {}", excerpt(culprit.dump(), 80),
                     suggestion(culprit.text(), type_names(), "write " + list_choices(type_names())));
}

bool is_list_of_names(const Json& value) {
  return value.is_array() && std::ranges::all_of(value.elements(), &Json::is_string);
}

bool is_count(const Json& value) {
  const auto number = Decimal::parse(value.digits());
  return number && number->is_integer() && !number->negative;
}

bool is_known_dialect(std::string_view uri) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"draft/2020-12", "draft/2019-09", "draft-07", "draft-06"},
      [&](std::string_view draft) {
        return uri.contains(fmt::format("://json-schema.org/{}/schema", draft));
      });
}

// What the value should have been, or nothing if it is that.
std::string_view wanted_form(ValueForm form, const Json& value) {
  const auto unless = [](bool holds, std::string_view form) { return holds ? std::string_view() : form; };
  const auto holds_names = [&](const Json::Member& member) {
    return is_list_of_names(member.second) || (form != ValueForm::names_map && !member.second.is_array());
  };
  switch (form) {
    case ValueForm::text: return unless(value.is_string(), "a string");
    case ValueForm::flag: return unless(value.is_bool(), "true or false");
    case ValueForm::count: return unless(is_count(value), "a whole number, 0 or more");
    case ValueForm::number: return unless(value.is_number(), "a number");
    case ValueForm::list: return unless(value.is_array(), "a list");
    case ValueForm::names: return unless(is_list_of_names(value), "a list of names, beside `properties`");
    case ValueForm::schema_list: return unless(!value.elements().empty(), "a list of one or more schemas");
    case ValueForm::schema_map: return unless(value.is_object(), "an object that gives each name a schema");
    case ValueForm::names_map:
    case ValueForm::schema_or_names_map:
      return unless(value.is_object() && std::ranges::all_of(value.members(), holds_names),
                    "an object that gives each name a list of names");
    default: return {};
  }
}

}  // namespace

std::optional<ValueForm> find_keyword(std::string_view keyword) {
  if (keyword.starts_with("x-")) return ValueForm::annotation;
  const auto found = keyword_table().find(keyword);
  if (found == keyword_table().end()) return std::nullopt;
  return found->second;
}

bool holds_schemas(ValueForm form) { return form >= ValueForm::schema && form != ValueForm::names_map; }

std::optional<std::string> check_keyword(std::string_view keyword, const Json& value) {
  const std::optional<ValueForm> form = find_keyword(keyword);
  if (!form) return explain_unknown_keyword(keyword);
  if (form == ValueForm::types && !parse_types(value)) return explain_bad_type(value);
  if (const std::string_view wanted = wanted_form(*form, value); !wanted.empty()) {
    return fmt::format("`{}` must be {}", keyword, wanted);
  }
  if (keyword == "$schema" && !is_known_dialect(value.text())) {
    return "this `$schema` is not supported; remove it, and write draft 2020-12 or draft 7";
  }
  return std::nullopt;
}

std::optional<unsigned> parse_types(const Json& type) {
  unsigned bits = 0;
  for (const Json& name : type.is_array() ? type.elements() : Json::Array{type}) {
    const auto found = std::ranges::find(type_names(), name.text());
    if (found == type_names().end()) return std::nullopt;
    bits |= 1U << (found - type_names().begin());
  }
  if (bits == 0) return std::nullopt;
  return (bits & Types::bit(Json::Type::number)) != 0 ? bits | Types::integer : bits;
}

}  // namespace otium::schema
