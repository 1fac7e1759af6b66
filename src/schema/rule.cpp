#include "schema/rule.h"

#include "base/crypto.h"

namespace otium::schema {
namespace {

std::uint64_t hash_of_value(const Json& value, std::uint64_t seed) {
  seed += static_cast<std::uint64_t>(value.type());
  if (value.is_string()) return stable_hash(value.text(), seed);
  if (value.is_number()) {
    const Decimal number = Decimal::parse(value.digits()).value_or(Decimal{});
    return stable_hash(number.digits, seed + (static_cast<std::uint64_t>(number.exponent) << 8) +
                                          (number.negative ? 128 : 0));
  }
  std::uint64_t hash = value.is_true() ? seed + 64 : seed;
  for (const Json& element : value.elements()) hash = hash_of_value(element, hash);
  for (const auto& [key, member] : value.members()) hash += hash_of_value(member, stable_hash(key, seed));
  return stable_hash("", hash);
}

}  // namespace

std::size_t ByValue::operator()(const Json* value) const {
  // The seed is secret, so that whoever writes the values cannot make their hashes collide.
  static const std::uint64_t seed = stable_hash(random_bytes(8));
  return hash_of_value(*value, seed);
}

void Values::add(const Json& value) {
  if (!set.insert(&value).second) return;
  listed.push_back(&value);
  type_bits |= Types::bit(value.type()) | (value.is_number() ? Types::integer : 0);
}

bool Types::admits(const Json& value) const {
  if ((bits & bit(value.type())) != 0) return true;
  if ((bits & integer) == 0 || !value.is_number()) return false;
  return value.digits().find_first_of(".eE") == std::string_view::npos ||
         Decimal::parse(value.digits()).value_or(Decimal{}).is_integer();
}

std::string Types::describe() const {
  using Type = Json::Type;
  if (bits == all) return "any value";
  if (bits == 0) return "nothing here";
  std::vector<std::string> words;
  const auto add = [&](unsigned mask, const char* word) {
    if ((bits & mask) != 0) words.emplace_back(word);
  };
  add(bit(Type::object), "an object");
  add(bit(Type::array), "an array");
  add(bit(Type::string), "a string");
  add(integer, (bits & bit(Type::number)) != 0 ? "a number" : "an integer");
  add(bit(Type::boolean), "a boolean");
  add(bit(Type::null), "null");
  return list_choices(words);
}

std::string list_choices(const std::vector<std::string>& choices) {
  // A model that is told its mistake needs to see every label, even of a fine-grained classifier.
  constexpr std::size_t most_bytes = 4000;
  std::string text;
  for (std::size_t index = 0; index < choices.size(); ++index) {
    if (text.size() > most_bytes) return text + " or " + std::to_string(choices.size() - index) + " more";
    if (index > 0) text += index + 1 == choices.size() ? " or " : ", ";
    text += choices[index];
  }
  return text;
}

}  // namespace otium::schema
