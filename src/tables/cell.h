#pragma once

#include <string>

#include "base/json.h"

namespace otium::tables {

// A cell of a user's table, or of a table of results.
struct Cell {
  Json value;          // null when it is empty. In a CSV file it is always a string
  std::string format;  // these two of a workbook's number or boolean: its format, and how that shows it
  std::string shown;

  std::string text() const {
    if (!format.empty() || value.is_null()) return shown;
    return value.is_string() ? std::string(value.text()) : value.dump();
  }

  // As JSON, in which a text stays itself.
  Json pack() && {
    if (format.empty() && !value.is_array()) return std::move(value);
    return format.empty() ? Json::array({value}) : Json::array({value, format, shown});
  }
  static Cell unpack(const Json& packed) {
    if (!packed.is_array()) return {packed};
    return {packed.at(0), std::string(packed.at(1).text()), std::string(packed.at(2).text())};
  }
};

}  // namespace otium::tables
