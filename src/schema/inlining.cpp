#include <algorithm>
#include <cctype>
#include <optional>

#include "schema/keywords.h"
#include "schema/rule.h"
#include "schema/schema.h"

namespace otium::schema {
namespace {

constexpr std::size_t most_copied_bytes = std::size_t{1} << 20;
constexpr std::size_t deepest_copy = 40;

// These only serve references, or say which draft the keywords came from.
bool is_scaffolding(std::string_view keyword) {
  return keyword == "definitions" || (keyword.starts_with('$') && keyword != "$comment");
}

// Draft 7 wrote a tuple as `items` and `additionalItems`.
std::string_view current_name(const Json& schema, std::string_view keyword) {
  if (!schema["items"].is_array()) return keyword;
  if (keyword == "items") return "prefixItems";
  return keyword == "additionalItems" ? "items" : keyword;
}

// Whether a keyword that stands beside a reference means the same when it moves into the target.
bool can_move_into(const Json& target, std::string_view keyword) {
  const ValueForm form = find_keyword(keyword).value_or(ValueForm::annotation);
  return form == ValueForm::annotation ||
         (!holds_schemas(form) && !keyword.ends_with("Contains") && !target.find(keyword));
}

Json combined(Json target, Json beside) {
  if (beside.members().empty()) return target;
  const auto can_move = [&](const Json::Member& member) { return can_move_into(target, member.first); };
  constexpr std::size_t most_moved = 32;  // each move is a linear search
  if (target.is_object() && beside.members().size() <= most_moved &&
      std::ranges::all_of(beside.members(), can_move)) {
    for (const auto& [keyword, value] : beside.members()) target.set(keyword, value);
    return target;
  }
  Json all = beside["allOf"];
  all.push_back(std::move(target));
  beside.set("allOf", std::move(all));
  return beside;
}

class Inliner {
 public:
  Inliner(const Graph& graph, bool copies_targets) : graph_(graph), copies_targets_(copies_targets) {}

  // Nullopt when the copies would be too large or too deep.
  std::optional<Json> run() {
    Json root = write(graph_.rules.front());
    Json::Object definitions;
    // Writing one definition can add further rules to `kept_`.
    while (definitions.size() < kept_.size()) {
      const Rule* rule = kept_[definitions.size()];
      Json definition = write(*rule);
      definitions.emplace_back(kept_names_.at(rule), std::move(definition));
    }
    if (overflowed_) return std::nullopt;
    if (!definitions.empty()) root.set("$defs", std::move(definitions));
    return root;
  }

 private:
  Json write(const Rule& rule) {
    if (rule.source->is_bool() || overflowed_) return rule.source->is_true();
    open_.push_back(&rule);
    Json::Object keywords;
    for (const auto& [keyword, value] : rule.source->members()) {
      if (is_scaffolding(keyword)) continue;
      keywords.emplace_back(current_name(*rule.source, keyword), write_value(keyword, value));
    }
    Json schema =
        rule.reference ? write_reference(*rule.reference, std::move(keywords)) : std::move(keywords);
    open_.pop_back();
    return schema;
  }

  Json write_value(std::string_view keyword, const Json& value) {
    if (!holds_schemas(find_keyword(keyword).value_or(ValueForm::anything))) {
      if (open_copies_ > 0) count_copied(keyword.size() + value.dump().size());
      return value;
    }
    return write_part(value);
  }

  // A subschema, or a list or an object of them.
  Json write_part(const Json& part) {
    if (open_copies_ > 0) count_copied(part.text().size() + 8);
    if (const auto rule = graph_.by_source.find(&part); rule != graph_.by_source.end())
      return write(*rule->second);
    if (part.is_array()) {
      Json::Array elements;
      for (const Json& element : part.elements()) elements.push_back(write_part(element));
      return elements;
    }
    if (!part.is_object()) return part;
    Json::Object members;
    for (const auto& [name, member] : part.members()) {
      if (open_copies_ > 0) count_copied(name.size());
      members.emplace_back(name, write_part(member));
    }
    return members;
  }

  Json write_reference(const Rule& target, Json::Object beside) {
    const bool recurs = kept_names_.contains(&target) || std::ranges::contains(open_, &target);
    if (recurs || !copies_targets_) {
      beside.emplace(beside.begin(), "$ref", "#/$defs/" + keep(target));
      return beside;
    }
    ++open_copies_;
    count_copied(8);
    Json copy = write(target);
    --open_copies_;
    return combined(std::move(copy), std::move(beside));
  }

  // Gives the target's name under `$defs`, which needs no escaping.
  const std::string& keep(const Rule& target) {
    const auto [kept, is_new] = kept_names_.try_emplace(&target);
    if (!is_new) return kept->second;
    std::string name = graph_.names.at(&target).substr(0, 64);
    std::erase_if(name, [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '_'; });
    if (name.empty()) name = "root";
    if (!taken_names_.insert(name).second) name += "-" + std::to_string(kept_.size());
    kept_.push_back(&target);
    return kept->second = name;
  }

  void count_copied(std::size_t bytes) {
    copied_bytes_ += bytes;
    overflowed_ = overflowed_ || copied_bytes_ > most_copied_bytes || open_.size() > deepest_copy;
  }

  const Graph& graph_;
  bool copies_targets_;
  Rules open_;
  int open_copies_ = 0;
  std::size_t copied_bytes_ = 0;
  bool overflowed_ = false;
  Rules kept_;
  std::unordered_map<const Rule*, std::string> kept_names_;
  std::unordered_set<std::string> taken_names_;
};

}  // namespace

Json Schema::inlined() const {
  if (auto copied = Inliner(*graph_, true).run()) return *std::move(copied);
  return Inliner(*graph_, false).run().value_or(Json());
}

}  // namespace otium::schema
