#include "store/sql/postgres_binary.h"

#include <endian.h>

#include <array>

#include "base/text.h"

namespace otium::store::binary {
namespace {

Type type_of(const Value& value) {
  constexpr std::array by_alternative{Type::null, Type::integer, Type::text, Type::bytes};
  return by_alternative.at(value.held.index());
}

Type array_of(Type element) {
  if (element == Type::integer) return Type::integer_array;
  return element == Type::text ? Type::text_array : Type::bytes_array;
}

void append_word(std::string& out, std::size_t word) {
  const std::uint32_t big_endian = htobe32(static_cast<std::uint32_t>(word));
  out.append(reinterpret_cast<const char*>(&big_endian), sizeof big_endian);
}

// Calls `take` with the encoding of a value that is not null.
template <class Take>
void with_encoding(const Value& value, const Take& take) {
  if (const auto* number = std::get_if<std::int64_t>(&value.held)) {
    const std::uint64_t big_endian = htobe64(static_cast<std::uint64_t>(*number));
    return take(std::string_view(reinterpret_cast<const char*>(&big_endian), sizeof big_endian));
  }
  if (const auto* bytes = std::get_if<Bytes>(&value.held)) return take(bytes->data);
  const auto text = std::get<std::string_view>(value.held);
  if (!text.contains('\0') && !find_invalid_utf8(text)) return take(text);
  take(excerpt(text, std::string::npos));
}

std::int64_t from_big_endian(std::string_view bytes) {
  std::uint64_t bits = !bytes.empty() && (bytes[0] & 0x80) != 0 ? ~std::uint64_t{0} : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(bits);
}

// Four 16-bit words (count, weight, sign, scale), then the digits in base 10,000 without trailing zeros.
std::int64_t from_numeric(std::string_view bytes) {
  const auto word = [&](std::int64_t index) { return from_big_endian(bytes.substr(2 * index, 2)); };
  std::int64_t number = 0;
  for (std::int64_t place = 0; place <= word(1); ++place)
    number = number * 10'000 + (place < word(0) ? word(4 + place) : 0);
  return word(2) == 0 ? number : -number;
}

}  // namespace

Parameter encode(const Value& value) {
  Parameter parameter{type_of(value)};
  if (parameter.type != Type::null)
    with_encoding(value, [&](std::string_view encoded) { parameter.encoded = encoded; });
  return parameter;
}

Parameter encode_column(std::span<const Value> cells, std::size_t width, std::size_t column) {
  Type element = Type::null;
  for (std::size_t at = column; at < cells.size() && element == Type::null; at += width)
    element = type_of(cells[at]);
  if (element == Type::null) return {};

  constexpr std::size_t dimensions = 1;
  constexpr std::size_t may_hold_nulls = 1;
  constexpr std::size_t first_index = 1;
  constexpr std::size_t null_length = 0xFFFF'FFFF;
  std::string out;
  for (const std::size_t word :
       {dimensions, may_hold_nulls, static_cast<std::size_t>(element), cells.size() / width, first_index}) {
    append_word(out, word);
  }
  for (std::size_t at = column; at < cells.size(); at += width) {
    if (type_of(cells[at]) == Type::null) {
      append_word(out, null_length);
      continue;
    }
    with_encoding(cells[at], [&](std::string_view encoded) {
      append_word(out, encoded.size());
      out += encoded;
    });
  }
  return {array_of(element), std::move(out)};
}

std::int64_t decode_integer(Type type, std::string_view encoded) {
  return type == Type::numeric && !encoded.empty() ? from_numeric(encoded) : from_big_endian(encoded);
}

}  // namespace otium::store::binary
