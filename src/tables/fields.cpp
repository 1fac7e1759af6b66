#include "tables/fields.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::tables {
namespace {

void learn_type(Field& field, const Json& schema) {
  if (schema["type"].is_string()) field.types.emplace_back(schema["type"].text());
  for (const Json& type : schema["type"].elements()) field.types.emplace_back(type.text());
  for (const Json& choice : schema["enum"].elements()) field.choices.push_back(choice);
  if (const Json* only = schema.find("const")) field.choices.push_back(*only);
  field.is_date = field.is_date || schema["format"].text() == "date";
  for (const char* combinator : {"allOf", "anyOf", "oneOf"}) {
    for (const Json& branch : schema[combinator].elements()) learn_type(field, branch);
  }
}

void learn_fields(std::vector<Field>& fields, const Json& schema) {
  const auto field_named = [&](std::string_view name) -> Field& {
    const auto known = std::ranges::find(fields, name, &Field::name);
    return known != fields.end() ? *known : fields.emplace_back(Field{.name = std::string(name)});
  };
  for (const auto& [name, property] : schema["properties"].members()) learn_type(field_named(name), property);
  for (const Json& name : schema["required"].elements()) field_named(name.text()).required = true;
  for (const Json& part : schema["allOf"].elements()) learn_fields(fields, part);
}

// The choice that is spelt like `text`, or else the only one that differs from it by letter case.
const Json* find_choice(const std::vector<Json>& choices, std::string_view text) {
  const Json* found = nullptr;
  int similar = 0;
  const std::string lowered = to_lower(text);
  for (const Json& choice : choices) {
    const std::string spelling = choice.is_string() ? std::string(choice.text()) : choice.dump();
    if (spelling == text) return &choice;
    if (to_lower(spelling) != lowered) continue;
    found = &choice;
    ++similar;
  }
  return similar == 1 ? found : nullptr;
}

std::expected<Json, std::string> read_typed(const Field& field, std::string_view cell,
                                            Conventions conventions) {
  const std::string_view text = trim(cell);
  if (const Json* choice = find_choice(field.choices, text)) return *choice;
  if (field.is_date) return read_date(text, conventions.date_order);
  if (field.types.empty() || field.allows("string")) return cell;

  std::expected<Json, std::string> value = std::unexpected("is not JSON, which a list or an object must be");
  if (field.is_numeric()) {
    const Amount amount = field.currency.empty() ? Amount() : split_currency(text);
    const bool has_sign = !field.currency.empty() && amount.currency == field.currency;
    value = read_number(has_sign ? amount.number : text, conventions.decimal_mark, !field.allows("number"))
                .transform([](std::string digits) { return Json(Json::Number{std::move(digits)}); });
  }
  if (!value && field.allows("boolean")) value = read_boolean(text);
  if (value) return value;
  if (field.is_numeric() && !split_currency(text).currency.empty())
    return std::unexpected("has a currency sign that the rest of its column does not have");
  const auto parsed = parse_json(text);
  if (parsed && !parsed->is_number() && field.allows(name_of(parsed->type()))) return *parsed;
  return value;
}

}  // namespace

bool Field::allows(std::string_view type) const { return std::ranges::contains(types, type); }

bool Field::is_numeric() const { return (allows("number") || allows("integer")) && !allows("string"); }

bool Field::takes_any_text() const {
  return choices.empty() && !is_date && (types.empty() || allows("string"));
}

std::expected<std::optional<Json>, std::string> Field::read(std::string_view cell,
                                                            Conventions conventions) const {
  const bool is_absent = !takes_any_text() && means_absent(trim(cell)) && !find_choice(choices, trim(cell));
  if (is_absent && !required) return std::nullopt;
  if (trim(cell).empty() && !(types.empty() && choices.empty())) {
    if (!required) return std::nullopt;
    if (allows("null")) return std::optional<Json>(std::in_place);
    return std::unexpected("the cell is empty, and the workflow needs a value");
  }
  auto value = read_typed(*this, cell, conventions);
  if (!value) return std::unexpected(fmt::format("\"{}\" {}", excerpt(trim(cell), 40), value.error()));
  return std::optional<Json>(std::in_place, *std::move(value));
}

std::vector<Field> fields_of(const Json& schema) {
  std::vector<Field> fields;
  learn_fields(fields, schema);
  return fields;
}

std::string comparable_name(std::string_view name) {
  std::string letters = to_lower(trim(name));
  std::erase_if(letters, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return letters;
}

}  // namespace otium::tables
