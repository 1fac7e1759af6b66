#include "base/yaml.h"

#include <algorithm>
#include <charconv>

#include "base/decimal.h"
#include "base/pointer.h"
#include "base/text.h"

namespace otium::yaml {
namespace {

bool is_spelt(std::string_view text, std::initializer_list<std::string_view> spellings) {
  return std::ranges::contains(spellings, text);
}

std::optional<std::string> digits_in_base(std::string_view text, int base) {
  std::uint64_t number = 0;
  const auto [rest, problem] = std::from_chars(text.begin(), text.end(), number, base);
  if (problem != std::errc() || rest != text.end()) return std::nullopt;
  return std::to_string(number);
}

// YAML also allows "+1", "007", ".5", "1." and other bases, which JSON spells differently.
std::optional<std::string> json_digits(std::string_view text) {
  if (text.starts_with("0x")) return digits_in_base(text.substr(2), 16);
  if (text.starts_with("0o")) return digits_in_base(text.substr(2), 8);
  if (!Decimal::parse(text)) return std::nullopt;

  std::string digits = text.starts_with('-') ? "-" : "";
  text.remove_prefix(std::min(text.find_first_not_of("+-"), text.size()));
  std::string_view whole = text.substr(0, text.find_first_of(".eE"));
  text.remove_prefix(whole.size());
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  digits += whole.empty() ? "0" : whole;
  if (text.substr(0, text.find_first_of("eE")) == ".") text.remove_prefix(1);
  return digits.append(text);
}

}  // namespace

Json::Type Node::type() const {
  if (is_sequence()) return Json::Type::array;
  if (is_mapping()) return Json::Type::object;
  if (style != Style::plain) return Json::Type::string;
  if (is_spelt(text, {"", "~", "null", "Null", "NULL"})) return Json::Type::null;
  if (is_spelt(text, {"true", "True", "TRUE", "false", "False", "FALSE"})) return Json::Type::boolean;
  return json_digits(text) ? Json::Type::number : Json::Type::string;
}

Json Node::to_json() const {
  switch (type()) {
    case Json::Type::null: return {};
    case Json::Type::boolean: return to_lower(text) == "true";
    case Json::Type::number: return Json::Number{json_digits(text).value_or("0")};
    case Json::Type::string: return text;
    case Json::Type::array: {
      Json::Array array;
      array.reserve(elements.size());
      for (const Node& element : elements) array.push_back(element.to_json());
      return array;
    }
    case Json::Type::object: break;
  }
  Json::Object object;
  object.reserve(entries.size());
  for (const auto& [key, value] : entries) object.emplace_back(key.text, value.to_json());
  return object;
}

const Entry* Node::find_entry(std::string_view key) const {
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return entry.key.text == key; });
  return found == entries.end() ? nullptr : &*found;
}

const Node* Node::find(std::string_view key) const {
  const Entry* entry = find_entry(key);
  return entry ? &entry->value : nullptr;
}

const Node& Node::nearest(std::string_view pointer) const {
  const Node* node = this;
  for (const std::string& token : split_pointer(pointer)) {
    const std::int64_t index = parse_integer(token).value_or(-1);
    const bool is_element = index >= 0 && index < std::ssize(node->elements);
    const Node* next = is_element ? &node->elements[static_cast<std::size_t>(index)] : node->find(token);
    if (!next) break;
    node = next;
  }
  return *node;
}

}  // namespace otium::yaml
