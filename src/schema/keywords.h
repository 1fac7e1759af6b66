#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

namespace otium::schema {

// What a keyword's value must be.
enum class ValueForm : std::uint8_t {
  annotation,  // anything, and it changes no verdict
  anything,
  text,
  flag,
  count,
  number,
  list,
  names,
  types,
  schema,
  schema_list,
  schema_or_list,  // draft 7 wrote prefixItems as a list under `items`
  schema_map,
  names_map,
  schema_or_names_map,
};

// Nullopt for a keyword that is unknown or not supported.
std::optional<ValueForm> find_keyword(std::string_view keyword);
bool holds_schemas(ValueForm form);

// What is wrong with a keyword or the form of its value, apart from any schemas inside it.
std::optional<std::string> check_keyword(std::string_view keyword, const Json& value);

// The bits of Types that `type` names.
std::optional<unsigned> parse_types(const Json& type);

}  // namespace otium::schema
