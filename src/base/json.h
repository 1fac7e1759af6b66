#pragma once

#include <concepts>
#include <cstdint>
#include <expected>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace otium {

// A JSON value that keeps the order of keys and the digits of numbers, so that what a user wrote reaches
// the model and the output unchanged. Looking up a key is linear in the size of its object.
class Json {
 public:
  enum class Type : std::uint8_t { null, boolean, number, string, array, object };
  struct Number {
    std::string digits;  // a valid JSON number
  };
  using Array = std::vector<Json>;
  using Member = std::pair<std::string, Json>;
  using Object = std::vector<Member>;

  Json() = default;
  Json(std::nullptr_t) {}
  Json(std::same_as<bool> auto value) : value_(value) {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Json(Integer value) : value_(Number{std::to_string(value)}) {}
  Json(double value);  // the shortest digits that read back as `value`; null unless finite
  Json(Number value) : value_(std::move(value)) {}
  Json(std::string value) : value_(std::move(value)) {}
  Json(std::string_view value) : value_(std::string(value)) {}
  Json(const char* value) : value_(std::string(value)) {}
  Json(Array value) : value_(std::move(value)) {}
  Json(Object value) : value_(std::move(value)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  // Out of line: every file uses these, and the recursive variant is slow to compile.
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  static Json object(std::initializer_list<Member> members = {});
  static Json array(std::initializer_list<Json> elements = {});

  Type type() const { return static_cast<Type>(value_.index()); }
  bool is_null() const { return type() == Type::null; }
  bool is_bool() const { return type() == Type::boolean; }
  bool is_number() const { return type() == Type::number; }
  bool is_string() const { return type() == Type::string; }
  bool is_array() const { return type() == Type::array; }
  bool is_object() const { return type() == Type::object; }

  // Reading never fails: a value of another type reads as false, empty or nullopt.
  bool is_true() const;
  std::string_view text() const;
  std::string_view digits() const;
  std::optional<std::int64_t> integer() const;  // also 2.0 and 2e3; nullopt for a fraction or past 64 bits
  std::optional<double> real() const;
  const Array& elements() const;
  const Object& members() const;
  const Json* find(std::string_view key) const;
  const Json& operator[](std::string_view key) const;  // null when absent
  const Json& at(std::size_t index) const;             // null when absent

  // Null becomes an object or an array on the first write. Writing to any other type is a bug.
  Json* find(std::string_view key);
  Json& set(std::string_view key, Json value);  // replaces in place or appends; returns *this
  void erase(std::string_view key);
  void push_back(Json value);

  // Compact, with U+0085, U+2028 and U+2029 escaped, since some readers end a line at them.
  std::string dump() const;
  void dump_to(std::string& out) const;
  std::string pretty() const;

  // By value: key order is ignored and 1.0 equals 1.
  friend bool operator==(const Json& left, const Json& right);

 private:
  std::variant<std::monostate, bool, Number, std::string, Array, Object> value_;
};

std::string_view name_of(Json::Type type);

// Appends `text` as a JSON string, quotes included.
void append_quoted(std::string& out, std::string_view text);

// Orders two JSON numbers exactly, whatever their length: negative, zero or positive.
int compare_numbers(std::string_view left, std::string_view right);

inline constexpr std::size_t max_json_depth = 128;

// A parsed value takes at least 40 bytes, and may be written in two. So a limit on the text alone would let
// it take twenty times as much memory. Keys count as values.
inline constexpr std::size_t max_json_values = std::size_t{1} << 20;

struct JsonError {
  enum class Kind : std::uint8_t { syntax, incomplete, trailing_text, too_deep, too_many_values };
  Kind kind = Kind::syntax;
  std::size_t offset = 0;  // in bytes
  std::string message;     // never quotes the text
};

// Strict RFC 8259 in UTF-8, within `max_json_depth` and `max_json_values`. Of a repeated key the last value
// counts.
std::expected<Json, JsonError> parse_json(std::string_view text);

// The same for text that Otium wrote, which may join many values from outside. Only its depth is limited.
std::expected<Json, JsonError> parse_json(std::string_view text, std::size_t max_depth);

}  // namespace otium
