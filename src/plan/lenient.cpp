#include "plan/lenient.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <vector>

#include <re2/re2.h>

#include "base/text.h"

namespace otium::plan {
namespace {

constexpr auto marks = std::to_array<std::string_view>(
    {"\"", "'", "`", "*", "_", "“", "”", "„", "‘", "’", "«", "»", "「", "」"});
constexpr auto full_stops = std::to_array<std::string_view>({".", "。"});
constexpr std::size_t most_marks_on_a_side = 8;

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

bool equal_but_for_case(std::string_view one, std::string_view other) {
  constexpr std::size_t most_bytes_of_a_letter = 4;
  if (one.size() > other.size() * most_bytes_of_a_letter) return false;
  if (is_ascii(one) || is_ascii(other)) return to_lower(one) == to_lower(other);
  re2::RE2::Options options(re2::RE2::Quiet);
  options.set_literal(true);
  options.set_case_sensitive(false);
  return re2::RE2::FullMatch({one.data(), one.size()}, re2::RE2({other.data(), other.size()}, options));
}

std::string_view without_first_mark(std::string_view text) {
  for (const std::string_view mark : marks) {
    if (text.starts_with(mark)) return trim(text.substr(mark.size()));
  }
  return text;
}

std::string_view without_last_mark(std::string_view text) {
  for (const auto some :
       {std::span<const std::string_view>(marks), std::span<const std::string_view>(full_stops)}) {
    for (const std::string_view mark : some) {
      if (text.ends_with(mark)) return trim(text.substr(0, text.size() - mark.size()));
    }
  }
  return text;
}

// `text` with any number of marks taken from each end. A value may have such marks of its own, as "U.S." has.
std::set<std::string_view> peelings(std::string_view text) {
  std::set<std::string_view> all;
  for (std::size_t left = 0; left <= most_marks_on_a_side; ++left, text = without_first_mark(text)) {
    std::string_view rest = text;
    for (std::size_t right = 0; right <= most_marks_on_a_side; ++right, rest = without_last_mark(rest))
      all.insert(rest);
  }
  return all;
}

Json::Object texts_allowed_by(const schema::Shape& shape) {
  Json::Object texts;
  for (const Json& value : shape.values().value_or(Json::Array())) {
    if (value.is_string()) texts.emplace_back(value.text(), value);
  }
  return texts;
}

// The length of the string that `text` begins with, or npos if it is left open.
std::size_t length_of_string(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '"') return at + 1;
    if (text[at] == '\\') ++at;
  }
  return std::string_view::npos;
}

// The same for an object or an array.
std::size_t length_of_brackets(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      const std::size_t length = length_of_string(text.substr(at));
      if (length == std::string_view::npos) break;
      at += length - 1;
    } else if (text[at] == '{' || text[at] == '[') {
      ++depth;
    } else if ((text[at] == '}' || text[at] == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return std::string_view::npos;
}

// The length of what `text` begins with: brackets, a word, or a string if `has_strings`.
std::size_t length_of_piece(std::string_view text, bool has_strings) {
  if (text.starts_with('{') || text.starts_with('[')) return length_of_brackets(text);
  if (has_strings && text.starts_with('"')) return length_of_string(text);
  return std::clamp<std::size_t>(text.find_first_of(" \t\r\n{[\"`*()"), 1, text.size());
}

}  // namespace

const Json::Member* find_loose_choice(const Json::Object& choices, std::string_view text) {
  const std::set<std::string_view> readings = peelings(trim(text));
  std::vector<const Json::Member*> exact;
  std::vector<const Json::Member*> similar;
  for (const Json::Member& choice : choices) {
    const auto is_similar = [&](std::string_view reading) {
      return equal_but_for_case(reading, choice.first);
    };
    if (readings.contains(choice.first)) exact.push_back(&choice);
    if (std::ranges::any_of(readings, is_similar)) similar.push_back(&choice);
  }
  const std::vector<const Json::Member*>& found = exact.empty() ? similar : exact;
  return found.size() == 1 ? found.front() : nullptr;
}

// What is inside brackets never counts by itself, so a part of a broken object is not taken for the whole.
std::optional<Json> find_json_in_prose(std::string_view text, const schema::Shape& shape) {
  if (const Json::Object texts = texts_allowed_by(shape); const auto* bare = find_loose_choice(texts, text))
    return bare->second;

  const bool wants_scalar = !shape.may_be(Json::Type::object) && !shape.may_be(Json::Type::array);
  std::optional<Json> found;
  while (!text.empty()) {
    const std::size_t length = length_of_piece(text, wants_scalar && shape.may_be(Json::Type::string));
    if (length == std::string_view::npos) return std::nullopt;
    const std::string_view piece = text.substr(0, length);
    text.remove_prefix(length);
    if (!wants_scalar && piece.find_first_of("{[") != 0) continue;
    auto value = parse_json(piece.substr(0, piece.find_last_not_of(".,;:!") + 1));
    if (!value || !shape.may_be(value->type())) continue;
    if (found) return std::nullopt;
    found = *std::move(value);
  }
  return found;
}

Json with_enum_spellings(const Json& value, const schema::Shape& shape) {
  if (value.is_object()) {
    Json::Object members;
    for (const auto& [name, member] : value.members())
      members.emplace_back(name, with_enum_spellings(member, shape.property(name)));
    return members;
  }
  if (value.is_array()) {
    Json::Array elements;
    for (const Json& element : value.elements())
      elements.push_back(with_enum_spellings(element, shape.element(elements.size())));
    return elements;
  }
  if (!value.is_string() || shape.may_equal(value)) return value;
  Json::Object texts = texts_allowed_by(shape);
  std::erase_if(texts,
                [&](const Json::Member& text) { return !equal_but_for_case(value.text(), text.first); });
  return texts.size() == 1 ? texts.front().second : value;
}

}  // namespace otium::plan
