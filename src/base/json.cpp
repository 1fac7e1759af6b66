#include "base/json.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/decimal.h"
#include "base/result.h"

namespace otium {
namespace {

const Json& null_json() {
  static const Json null;
  return null;
}

template <class T, class Variant>
const T& held_or_empty(const Variant& value) {
  static const T empty;
  const T* held = std::get_if<T>(&value);
  return held ? *held : empty;
}

std::vector<const Json::Member*> sorted_by_key(const Json::Object& members) {
  std::vector<const Json::Member*> sorted;
  sorted.reserve(members.size());
  for (const Json::Member& member : members) sorted.push_back(&member);
  std::ranges::sort(sorted, [](const auto* left, const auto* right) { return left->first < right->first; });
  return sorted;
}

}  // namespace

Json::Json(double value) {
  if (!std::isfinite(value)) return;
  std::array<char, 32> digits{};
  value_ = Number{{digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr}};
}

Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

// Both assignments go through a temporary, because `other` may be a part of this value.
Json& Json::operator=(const Json& other) { return *this = Json(other); }
Json& Json::operator=(Json&& other) noexcept {
  auto taken = std::move(other.value_);
  value_ = std::move(taken);
  return *this;
}

Json Json::object(std::initializer_list<Member> members) { return Object(members); }
Json Json::array(std::initializer_list<Json> elements) { return Array(elements); }

bool Json::is_true() const { return is_bool() && std::get<bool>(value_); }
std::string_view Json::text() const { return held_or_empty<std::string>(value_); }
std::string_view Json::digits() const { return held_or_empty<Number>(value_).digits; }
const Json::Array& Json::elements() const { return held_or_empty<Array>(value_); }
const Json::Object& Json::members() const { return held_or_empty<Object>(value_); }

std::optional<std::int64_t> Json::integer() const {
  const auto number = Decimal::parse(digits());
  return number ? number->scaled(0) : std::nullopt;
}

std::optional<double> Json::real() const {
  if (!is_number()) return std::nullopt;
  return std::strtod(std::get<Number>(value_).digits.c_str(), nullptr);
}

const Json* Json::find(std::string_view key) const {
  const auto found = std::ranges::find(members(), key, &Member::first);
  return found == members().end() ? nullptr : &found->second;
}

Json* Json::find(std::string_view key) { return const_cast<Json*>(std::as_const(*this).find(key)); }

const Json& Json::operator[](std::string_view key) const {
  const Json* found = find(key);
  return found ? *found : null_json();
}

const Json& Json::at(std::size_t index) const {
  return index < elements().size() ? elements()[index] : null_json();
}

Json& Json::set(std::string_view key, Json value) {
  if (is_null()) value_ = Object();
  ensure(is_object(), "only an object has members");
  if (Json* present = find(key)) {
    *present = std::move(value);
  } else {
    std::get<Object>(value_).emplace_back(key, std::move(value));
  }
  return *this;
}

void Json::erase(std::string_view key) {
  if (auto* object = std::get_if<Object>(&value_)) {
    std::erase_if(*object, [&](const Member& member) { return member.first == key; });
  }
}

void Json::push_back(Json value) {
  if (is_null()) value_ = Array();
  ensure(is_array(), "only an array has elements");
  std::get<Array>(value_).push_back(std::move(value));
}

bool operator==(const Json& left, const Json& right) {
  if (left.type() != right.type()) return false;
  switch (left.type()) {
    case Json::Type::null: return true;
    case Json::Type::boolean: return left.is_true() == right.is_true();
    case Json::Type::number: return compare_numbers(left.digits(), right.digits()) == 0;
    case Json::Type::string: return left.text() == right.text();
    case Json::Type::array: return left.elements() == right.elements();
    case Json::Type::object: break;
  }
  return left.members().size() == right.members().size() &&
         std::ranges::equal(sorted_by_key(left.members()), sorted_by_key(right.members()),
                            [](const auto* one, const auto* other) { return *one == *other; });
}

std::string_view name_of(Json::Type type) {
  constexpr std::array names{"null", "boolean", "number", "string", "array", "object"};
  return names.at(static_cast<std::size_t>(type));
}

int compare_numbers(std::string_view left, std::string_view right) {
  if (left == right) return 0;
  return Decimal::parse(left).value_or(Decimal{}).compare(Decimal::parse(right).value_or(Decimal{}));
}

}  // namespace otium
