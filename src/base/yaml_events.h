#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <vector>

#include "base/yaml.h"

// The inside of yaml::parse: text becomes a flat list of events, and the list becomes the tree.
namespace otium::yaml {

// A place in a UTF-8 text that moves forward. LF, CRLF and CR each end a line.
class Cursor {
 public:
  explicit Cursor(std::string_view source);  // after any byte-order mark
  Cursor(std::string_view source, const Node& node);

  void step();
  Cursor& to_offset(std::size_t offset);
  Cursor& to_character(std::size_t index);

  Position position() const { return position_; }
  std::size_t offset() const { return offset_; }
  std::string_view rest() const { return source_.substr(offset_); }
  std::string_view line_so_far() const;

 private:
  std::string_view source_;
  std::size_t offset_ = 0;
  std::size_t character_ = 0;
  Position position_;
};

struct Event {
  enum class Type : std::uint8_t { scalar, sequence, mapping, end };
  Type type = Type::scalar;
  Style style = Style::plain;
  Position position;
  std::uint32_t offset = 0;
  std::string text;
};

template <class T = void>
using Read = std::expected<T, Problem>;

// The events of one document, kept within the limits as they arrive.
class EventList {
 public:
  explicit EventList(const Limits& limits) : limits_(limits) {}

  Read<> add(Event::Type type, const Cursor& place, std::string text = {}, Style style = Style::plain);

  // Adds the node that starts at `first` once more, for the alias at `place`.
  Read<> repeat(std::size_t first, const Cursor& place);

  std::size_t size() const { return events_.size(); }
  Document build() &&;

 private:
  Read<> append(Event event, const Cursor& place);

  Limits limits_;
  std::vector<Event> events_;
  std::vector<std::size_t> open_;  // where each unfinished sequence or mapping starts
  std::size_t nodes_ = 0;
  std::size_t alias_nodes_ = 0;
  std::size_t alias_bytes_ = 0;
};

Read<> read_yaml_events(std::string_view source, EventList& events);

// Says in the writer's terms why libyaml stopped at `place` with `complaint`.
Problem explain_syntax(std::string_view source, const Cursor& place, std::string_view complaint);

}  // namespace otium::yaml
