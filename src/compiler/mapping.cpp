#include "compiler/mapping.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.h"
#include "compiler/advice/key_advice.h"

namespace otium::compiler {
namespace {

std::vector<std::string> to_strings(keys::List words) { return {words.begin(), words.end()}; }

std::string describe_node(const yaml::Node& node) {
  if (node.is_mapping()) return "a mapping";
  if (node.is_sequence()) return node.elements.empty() ? "an empty list" : "a list";
  if (node.is_null() || node.text.empty()) return "empty";
  return (node.style == yaml::Style::plain ? "" : "the text ") + in_quotes(node.text);
}

std::string describe_bad_value(const yaml::Node& node, std::string_view subject, std::string_view wanted) {
  return fmt::format("{} is {}; write {}", subject, describe_node(node), wanted);
}

std::string advice_on_key(std::string_view word, keys::List known) {
  const std::optional<std::string_view> meant = meant_key(word, known);
  return meant ? fmt::format("did you mean '{}'?", *meant) : "it takes " + alternatives(to_strings(known));
}

}  // namespace

Mapping::Mapping(Reporter& reporter, const yaml::Node& node, const yaml::Node& anchor, std::string label,
                 keys::List known)
    : reporter_(&reporter), anchor_(&anchor), label_(std::move(label)) {
  if (!node.is_mapping() && !node.is_null()) {
    refuse_value(reporter, node, label_, fmt::format("a mapping such as {{ {}: ... }}", known.front()));
    has_unread_parts_ = true;
  }
  std::vector<const yaml::Entry*> unknown;
  for (const yaml::Entry& entry : node.entries) {
    if (!std::ranges::contains(known, entry.key.text)) {
      unknown.push_back(&entry);
    } else {
      entries_.emplace_back(entry.key.text, &entry);
    }
  }
  // Several keys that are wrong for the same reason get one finding.
  std::set<std::string_view> reasons;
  for (const yaml::Entry* entry : unknown) {
    const std::optional<std::string_view> reason = adopt(*entry, known);
    if (reason && !reasons.insert(*reason).second) continue;
    reporter.error(entry->key, "unknown_key",
                   fmt::format("{} has no key {}; {}", label_, in_quotes(entry->key.text),
                               reason ? std::string(*reason) : advice_on_key(entry->key.text, known)));
  }
}

std::optional<std::string_view> Mapping::adopt(const yaml::Entry& entry, keys::List known) {
  const std::optional<std::string_view> meant = meant_key(entry.key.text, known);
  if (meant && !find(*meant)) {
    entries_.emplace_back(*meant, &entry);
    return std::nullopt;
  }
  has_unread_parts_ = true;
  // In { content: Hello, world } the comma ends the value, and what follows it becomes a key.
  const bool is_cut_text = entry.value.is_null() && entry.value.text.empty() && !entries_.empty() &&
                           entries_.back().second->value.is_scalar() &&
                           entries_.back().second->key.position.line == entry.key.position.line;
  if (is_cut_text) return "inside { }, put quotes around a text that has a comma";
  return advice_on_level(entry, known);
}

const yaml::Entry* Mapping::entry(std::string_view key) const {
  const auto found = std::ranges::find(entries_, key, [](const auto& entry) { return entry.first; });
  return found == entries_.end() ? nullptr : found->second;
}

const yaml::Node* Mapping::find(std::string_view key) const {
  const yaml::Entry* found = entry(key);
  return found ? &found->value : nullptr;
}

void Mapping::require(std::string_view key, std::string_view example) const {
  if (find(key) || has_unread_parts_) return;
  reporter_->error(*anchor_, "missing_key",
                   fmt::format("{} needs '{}'; add {}: {}", label_, key, key, example));
}

void Mapping::refuse(std::string_view key, std::string_view wanted) const {
  refuse_value(*reporter_, *find(key), in_quotes(key), wanted);
}

std::optional<Mapping> Mapping::mapping(std::string_view key, keys::List known) const {
  const yaml::Entry* found = entry(key);
  if (!found) return std::nullopt;
  return Mapping(*reporter_, *found, known);
}

const yaml::Node* Mapping::scalar(std::string_view key, std::string_view wanted) const {
  const yaml::Node* node = find(key);
  if (!node || (node->is_scalar() && !node->is_null())) return node;
  refuse(key, wanted);
  return nullptr;
}

const yaml::Node* Mapping::list(std::string_view key, std::string_view wanted) const {
  const yaml::Node* node = find(key);
  if (!node || node->is_sequence()) return node;
  refuse(key, wanted);
  return nullptr;
}

const yaml::Node* Mapping::named_entries(std::string_view key, std::string_view wanted) const {
  const yaml::Node* node = find(key);
  if (!node || node->is_mapping() || node->is_null()) return node;
  refuse(key, wanted);
  return nullptr;
}

std::optional<std::string> Mapping::text(std::string_view key) const {
  const yaml::Node* node = scalar(key);
  return node ? std::optional(node->text) : std::nullopt;
}

std::optional<std::string> Mapping::choice(std::string_view key, keys::List words) const {
  const yaml::Node* node = find(key);
  return node ? read_choice(*reporter_, *node, in_quotes(key), words) : std::nullopt;
}

std::optional<bool> Mapping::flag(std::string_view key) const {
  const yaml::Node* node = find(key);
  if (!node) return std::nullopt;
  if (node->type() == Json::Type::boolean) return node->to_json().is_true();
  refuse(key, "true or false");
  return std::nullopt;
}

std::optional<std::int64_t> Mapping::integer(std::string_view key, std::int64_t least,
                                             std::int64_t most) const {
  const yaml::Node* node = find(key);
  if (!node) return std::nullopt;
  const std::optional<std::int64_t> number = node->to_json().integer();
  if (number && *number >= least && *number <= most) return number;
  refuse(key, fmt::format("a whole number from {} to {}", least, most));
  return std::nullopt;
}

std::optional<Duration> Mapping::duration(std::string_view key) const {
  const yaml::Node* node = find(key);
  if (!node) return std::nullopt;
  if (const auto length = parse_duration(node->text); length && *length > 0s) return length;
  refuse(key, "a duration above zero with its unit, such as 30s, 10m, 6h or 2d");
  return std::nullopt;
}

void refuse_value(Reporter& reporter, const yaml::Node& node, std::string_view subject,
                  std::string_view wanted) {
  reporter.error(node, "bad_value", describe_bad_value(node, subject, wanted));
}

void refuse_value_if_new(Reporter& reporter, const yaml::Node& node, std::string_view subject,
                         std::string_view wanted) {
  reporter.error_if_new(node, "bad_value", describe_bad_value(node, subject, wanted));
}

std::optional<std::string> read_choice(Reporter& reporter, const yaml::Node& node, std::string_view subject,
                                       keys::List words) {
  if (std::ranges::contains(words, node.text)) return node.text;
  const std::vector<std::string> names = to_strings(words);
  reporter.error(
      node, "bad_value",
      fmt::format("{} is {}; {}", subject, describe_node(node), reporter.advice(node.text, names, "")));
  return near_miss(node.text, names);
}

const yaml::Entry* find_meant(Reporter& reporter, const yaml::Node& mapping, std::string_view key) {
  if (const yaml::Entry* exact = mapping.find_entry(key)) return exact;
  const std::array wanted{std::string(key)};
  for (const yaml::Entry& entry : mapping.entries) {
    if (!near_miss(entry.key.text, wanted)) continue;
    reporter.error(entry.key, "unknown_key",
                   fmt::format("there is no key {}; did you mean '{}'?", in_quotes(entry.key.text), key));
    return &entry;
  }
  return nullptr;
}

}  // namespace otium::compiler
