#include "base/yaml_events.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/result.h"
#include "base/text.h"

namespace otium::yaml {
namespace {

std::unexpected<Problem> past_limit(const Cursor& place, std::string code, std::string message) {
  return std::unexpected(Problem{std::move(code), std::move(message), place.position()});
}

bool is_merge_key(const Node& key) { return key.style == Style::plain && key.text == "<<"; }

// Folds events into nodes. After a mistake in a mapping, it drops that entry and reads on.
class NodeBuilder {
 public:
  explicit NodeBuilder(std::vector<Event> events) : events_(std::move(events)) {}

  Document build() && {
    Document document{.root = events_.empty() ? Node() : take_node()};
    for (auto& [offset, problem] : problems_) document.problems.push_back(std::move(problem));
    return document;
  }

 private:
  using Lines = std::map<std::string, int, std::less<>>;  // where each key of a mapping stands

  Node take_node() {
    Event& event = events_[next_++];
    Node node{.style = event.style, .position = event.position, .offset = event.offset};
    if (event.type == Event::Type::scalar) {
      node.text = std::move(event.text);
    } else if (event.type == Event::Type::sequence) {
      node.kind = Kind::sequence;
      while (!take_end()) node.elements.push_back(take_node());
    } else {
      node.kind = Kind::mapping;
      node.entries = take_entries();
    }
    return node;
  }

  bool take_end() {
    if (events_[next_].type != Event::Type::end) return false;
    ++next_;
    return true;
  }

  std::vector<Entry> take_entries() {
    std::vector<Entry> entries;
    Lines lines;
    while (!take_end()) {
      Entry entry{take_node(), take_node()};
      if (admit_key(entry.key, lines)) entries.push_back(std::move(entry));
    }
    if (lines.contains("<<")) return merged(std::move(entries), lines);
    return entries;
  }

  bool admit_key(const Node& key, Lines& lines) {
    if (!key.is_scalar()) {
      report(key, "syntax",
             "a key must be text; if this is a value that starts with { or [, put it in quotes");
      return false;
    }
    const auto [first, is_new] = lines.emplace(key.text, key.position.line);
    if (!is_new) {
      report(key, "duplicate_key",
             fmt::format("`{}` is already set on line {}; keep one of the two", excerpt(key.text, 80),
                         first->second));
    }
    return is_new;
  }

  // A mapping's own keys win over merged ones, and an earlier source wins over a later.
  std::vector<Entry> merged(std::vector<Entry> written, Lines& lines) {
    std::vector<Entry> entries;
    const auto merge = [&](Node& source) {
      if (!source.is_mapping()) report(source, "syntax", "`<<` takes a mapping, or a list of mappings");
      for (Entry& entry : source.entries) {
        if (lines.emplace(entry.key.text, 0).second) entries.push_back(std::move(entry));
      }
    };
    for (Entry& entry : written) {
      if (!is_merge_key(entry.key)) {
        entries.push_back(std::move(entry));
      } else if (entry.value.is_sequence()) {
        std::ranges::for_each(entry.value.elements, merge);
      } else {
        merge(entry.value);
      }
    }
    return entries;
  }

  void report(const Node& node, std::string code, std::string message) {
    constexpr std::size_t most_problems = 100;
    if (problems_.size() == most_problems) return;
    problems_.emplace(node.offset, Problem{std::move(code), std::move(message), node.position});
  }

  std::vector<Event> events_;
  std::size_t next_ = 0;
  std::map<std::uint32_t, Problem> problems_;  // by offset, so an alias does not repeat its anchor's
};

}  // namespace

Read<> EventList::add(Event::Type type, const Cursor& place, std::string text, Style style) {
  if (type != Event::Type::end && ++nodes_ > limits_.max_nodes) {
    return past_limit(place, "too_large",
                      fmt::format("the file has more than {} keys and values", limits_.max_nodes));
  }
  return append({type, style, place.position(), static_cast<std::uint32_t>(place.offset()), std::move(text)},
                place);
}

Read<> EventList::repeat(std::size_t first, const Cursor& place) {
  if (std::ranges::contains(open_, first)) {
    return past_limit(place, "syntax", "an alias cannot stand inside the value that it names");
  }
  const std::size_t depth = open_.size();
  for (std::size_t next = first; next == first || open_.size() > depth; ++next) {
    alias_nodes_ += events_[next].type == Event::Type::end ? 0 : 1;
    alias_bytes_ += events_[next].text.size();
    if (alias_nodes_ > limits_.max_alias_nodes || alias_bytes_ > limits_.max_alias_bytes) {
      return past_limit(place, "too_many_aliases",
                        fmt::format("aliases expand to more than {} nodes or {} of text; use fewer",
                                    limits_.max_alias_nodes,
                                    format_bytes(static_cast<std::int64_t>(limits_.max_alias_bytes))));
    }
    TRY(append(events_[next], place));
  }
  return {};
}

Read<> EventList::append(Event event, const Cursor& place) {
  if (event.type == Event::Type::end) {
    open_.pop_back();
  } else if (event.type != Event::Type::scalar) {
    open_.push_back(events_.size());
  }
  if (open_.size() > limits_.max_depth) {
    return past_limit(place, "too_deep",
                      fmt::format("this is nested more than {} levels deep", limits_.max_depth));
  }
  events_.push_back(std::move(event));
  return {};
}

Document EventList::build() && { return NodeBuilder(std::move(events_)).build(); }

}  // namespace otium::yaml
