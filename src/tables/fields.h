#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "tables/spellings.h"

namespace otium::tables {

// A property of the input, as far as a table's cell needs to know it.
struct Field {
  std::string name;
  bool required = false;
  std::vector<std::string> types;  // as JSON Schema names them; none means text
  std::vector<Json> choices;
  bool is_date = false;
  std::string currency;  // the sign that its whole column has, if any

  bool allows(std::string_view type) const;
  bool is_numeric() const;
  bool takes_any_text() const;

  // Gives nullopt for a cell that leaves the property out. An error is a sentence about the cell.
  std::expected<std::optional<Json>, std::string> read(std::string_view cell, Conventions conventions) const;
};

// The properties of an input schema whose references are inlined.
std::vector<Field> fields_of(const Json& schema);

// Equal for "Order ID", "order_id" and "orderId".
std::string comparable_name(std::string_view name);

}  // namespace otium::tables
