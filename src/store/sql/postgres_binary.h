#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "store/sql/sql.h"

// PostgreSQL's binary formats, which spare both sides from spelling out numbers and bytes.
namespace otium::store::binary {

// PostgreSQL's own numbers for its types.
enum class Type : unsigned {
  null = 0,  // the server works out which type is meant
  bytes = 17,
  integer = 20,
  text = 25,
  bytes_array = 1001,
  text_array = 1009,
  integer_array = 1016,
  numeric = 1700,
};

struct Parameter {
  Type type = Type::null;
  std::string encoded;
};

// PostgreSQL's text cannot hold NUL or what is not UTF-8, so those become U+FFFD.
Parameter encode(const Value& value);

// One column of `cells`, which holds rows of `width`, as an array. Null when all its cells are.
Parameter encode_column(std::span<const Value> cells, std::size_t width, std::size_t column);

// An integer of any size, a boolean, or the whole part of a numeric, which is what SUM gives.
std::int64_t decode_integer(Type type, std::string_view encoded);

}  // namespace otium::store::binary
