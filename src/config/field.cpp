#include "config/field.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::config {
namespace {

constexpr std::size_t most_field_findings = 200;

std::string advise_among(std::string_view word, const std::vector<std::string>& names) {
  if (const auto meant = near_miss(word, names)) return fmt::format("did you mean `{}`?", *meant);
  std::string listed;
  for (const std::string& name : names) listed += (listed.empty() ? "" : ", ") + name;
  return names.empty() ? "there are none" : "write one of " + excerpt(listed, 400);
}

std::optional<std::size_t> index_among(std::string_view word, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) return std::nullopt;
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace

Field Field::root(const yaml::Document& document, compiler::Findings& findings) {
  static const yaml::Node start;
  const Field field(&start, document.root ? &*document.root : nullptr, "", &findings);
  for (const auto& [code, message, position] : document.problems) field.report_at(position, code, message);
  return field;
}

Field Field::child(const yaml::Entry& entry) const {
  return {&entry.key, &entry.value, path_ + (path_.empty() ? "" : ".") + excerpt(entry.key.text, 80),
          findings_};
}

Field Field::operator[](std::string_view key) const {
  if (const yaml::Entry* entry = node_ ? node_->find_entry(key) : nullptr) return child(*entry);
  return {key_, nullptr, fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key), findings_};
}

void Field::allow(std::initializer_list<std::string_view> keys) const {
  const std::vector<std::string> names(keys.begin(), keys.end());
  for (const Field& entry : entries()) entry.key_choice(names, "unknown_key");
}

Field Field::require(std::string_view key, std::string_view example) const {
  Field field = (*this)[key];
  if (field || !node_ || (*this && !node_->is_mapping())) return field;
  // A misspelling of the key has had its finding already.
  const std::vector<std::string> wanted{std::string(key)};
  const auto is_misspelt = [&](const yaml::Entry& entry) {
    return entry.key.text != key && near_miss(entry.key.text, wanted);
  };
  if (std::ranges::none_of(node_->entries, is_misspelt)) {
    report_key("missing_key", fmt::format("{} needs `{}`, such as `{}: {}`", subject(), key, key, example));
  }
  return field;
}

std::vector<Field> Field::entries() const {
  if (!*this) return {};
  if (!node_->is_mapping()) expect("a mapping of keys to values");
  std::vector<Field> fields;
  fields.reserve(node_->entries.size());
  for (const yaml::Entry& entry : node_->entries) fields.push_back(child(entry));
  return fields;
}

std::vector<Field> Field::elements() const {
  if (!*this) return {};
  if (!node_->is_sequence()) expect("a list, such as [a, b]");
  std::vector<Field> fields;
  fields.reserve(node_->elements.size());
  for (const yaml::Node& element : node_->elements) {
    fields.push_back({&element, &element, fmt::format("{}[{}]", path_, fields.size()), findings_});
  }
  return fields;
}

std::vector<Field> Field::one_or_many() const {
  return *this && !node_->is_sequence() ? std::vector{*this} : elements();
}

template <class Parse>
auto Field::read(std::string_view form, Parse parse) const -> decltype(parse(std::string())) {
  if (!*this) return std::nullopt;
  auto value = node_->is_scalar() ? parse(node_->text) : std::nullopt;
  if (!value) expect(form);
  return value;
}

std::optional<std::string> Field::text() const {
  return read("a text", [](const std::string& text) { return std::optional(text); });
}

std::vector<std::string> Field::texts() const {
  std::vector<std::string> texts;
  for (const Field& element : one_or_many()) {
    // In a list, `null` and `~` can only be meant as text.
    texts.push_back(element ? element.text().value_or("") : element.node_->text);
  }
  return texts;
}

std::optional<std::int64_t> Field::integer(std::int64_t min, std::int64_t max) const {
  return read(fmt::format("a whole number from {} to {}", min, max), [&](const std::string& text) {
    const auto number = parse_integer(text);
    return number >= min && number <= max ? number : std::nullopt;
  });
}

std::optional<double> Field::positive() const {
  return read("a number above 0", [&](const std::string& /*text*/) {
    const auto number = node_->to_json().real();
    return number > 0 && std::isfinite(*number) ? number : std::nullopt;
  });
}

std::optional<Money> Field::dollars() const {
  return read("dollars as a plain number with at most 9 decimals, such as 0.25", [](const std::string& text) {
    const auto amount = Money::parse(text);
    return amount >= Money() ? amount : std::nullopt;
  });
}

std::optional<Duration> Field::duration(Duration min) const {
  const std::string least = min > 0s ? " of at least " + format_duration(min) : "";
  return read(fmt::format("a duration{} with its unit, such as 90s, 10m, 12h or 30d", least),
              [&](const std::string& text) {
                const auto length = text == "0" ? Duration() : parse_duration(text);
                return length >= min ? length : std::nullopt;
              });
}

std::optional<bool> Field::flag() const {
  return read("true or false", [&](const std::string& /*text*/) {
    const Json value = node_->to_json();
    return value.is_bool() ? std::optional(value.is_true()) : std::nullopt;
  });
}

std::optional<std::size_t> Field::choice(const std::vector<std::string>& names, std::string_view code) const {
  const auto word = text();
  const auto index = word ? index_among(*word, names) : std::nullopt;
  if (word && !index && findings_->size() < most_field_findings) {
    report(code,
           fmt::format("{} cannot be `{}`; {}", subject(), excerpt(*word, 80), advise_among(*word, names)));
  }
  return index;
}

std::optional<std::size_t> Field::key_choice(const std::vector<std::string>& names,
                                             std::string_view code) const {
  const auto index = index_among(key(), names);
  if (!index && findings_->size() < most_field_findings) {
    report_key(code,
               fmt::format("`{}` is not known here; {}", excerpt(key(), 80), advise_among(key(), names)));
  }
  return index;
}

std::string Field::subject() const { return path_.empty() ? "the file" : "`" + path_ + "`"; }

void Field::expect(std::string_view form) const {
  report("bad_value", fmt::format("{} must be {}", subject(), form));
}

void Field::report(std::string_view code, std::string message) const {
  report_at((*this ? node_ : key_)->position, code, std::move(message));
}

void Field::report_key(std::string_view code, std::string message) const {
  report_at(key_->position, code, std::move(message));
}

void Field::report_at(yaml::Position position, std::string_view code, std::string message) const {
  if (findings_->size() >= most_field_findings) return;
  findings_->push_back({.code = std::string(code),
                        .message = std::move(message),
                        .path = path_,
                        .line = position.line,
                        .column = position.column});
}

void sort_by_position(compiler::Findings& findings) {
  std::ranges::stable_sort(findings, {}, [](const auto& one) { return std::pair(one.line, one.column); });
}

}  // namespace otium::config
