#include <yaml.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include <fmt/core.h>

#include "base/result.h"
#include "base/text.h"
#include "base/yaml_events.h"

namespace otium::yaml {
namespace {

// libyaml ends a line at U+0085, U+2028 and U+2029, as YAML 1.1 did. They pass through it as the
// noncharacters U+FDD0 to U+FDD2.
constexpr std::array<std::string_view, 3> old_line_ends{"\xC2\x85", "\u2028", "\u2029"};
constexpr std::array<std::string_view, 3> stand_ins{"\xEF\xB7\x90", "\xEF\xB7\x91", "\xEF\xB7\x92"};

std::string translated(std::string_view text, std::span<const std::string_view> from,
                       std::span<const std::string_view> to) {
  std::string result(text);
  for (std::size_t which = 0; which < from.size(); ++which) {
    std::string done;
    std::string_view rest = result;
    for (auto at = rest.find(from[which]); at != std::string_view::npos; at = rest.find(from[which])) {
      done.append(rest.substr(0, at)).append(to[which]);
      rest.remove_prefix(at + from[which].size());
    }
    if (!done.empty()) result = done.append(rest);
  }
  return result;
}

std::string_view text_of(const yaml_char_t* text) { return text ? reinterpret_cast<const char*>(text) : ""; }

Style style_of(yaml_scalar_style_t style) {
  switch (style) {
    case YAML_SINGLE_QUOTED_SCALAR_STYLE: return Style::single_quoted;
    case YAML_DOUBLE_QUOTED_SCALAR_STYLE: return Style::double_quoted;
    case YAML_LITERAL_SCALAR_STYLE: return Style::literal;
    case YAML_FOLDED_SCALAR_STYLE: return Style::folded;
    default: return Style::plain;
  }
}

class Scanner {
 public:
  Scanner(std::string_view source, EventList& events)
      : source_(source),
        cursor_(source),
        input_(translated(cursor_.rest(), old_line_ends, stand_ins)),
        events_(events) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(input_.data()),
                                 input_.size());
  }
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  ~Scanner() { yaml_parser_delete(&parser_); }

  Read<> scan() {
    for (;;) {
      yaml_event_t event;
      if (yaml_parser_parse(&parser_, &event) == 0) return std::unexpected(failure());
      const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> owner(&event, yaml_event_delete);
      if (event.type == YAML_STREAM_END_EVENT) return {};
      cursor_.to_character(event.start_mark.index);
      TRY(take(event));
    }
  }

 private:
  Read<> take(const yaml_event_t& event) {
    const auto& data = event.data;
    switch (event.type) {
      case YAML_DOCUMENT_START_EVENT: at_root_ = true; return {};
      case YAML_ALIAS_EVENT: return take_alias(text_of(data.alias.anchor));
      case YAML_SCALAR_EVENT: return take_scalar(event);
      case YAML_SEQUENCE_START_EVENT:
        TRY(begin_node(data.sequence_start.anchor, data.sequence_start.tag));
        return events_.add(Event::Type::sequence, cursor_);
      case YAML_MAPPING_START_EVENT:
        TRY(begin_node(data.mapping_start.anchor, data.mapping_start.tag));
        return events_.add(Event::Type::mapping, cursor_);
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT: return events_.add(Event::Type::end, cursor_);
      default: return {};
    }
  }

  Read<> take_scalar(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    if (at_root_ && scalar.length == 0) return {};  // a spare `---`
    TRY(begin_node(scalar.anchor, scalar.tag));
    Style style = style_of(scalar.style);
    if (style == Style::plain && text_of(scalar.tag) == YAML_STR_TAG) style = Style::single_quoted;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    return events_.add(Event::Type::scalar, cursor_, translated(text, stand_ins, old_line_ends), style);
  }

  Read<> take_alias(std::string_view name) {
    TRY(begin_node(nullptr, nullptr));
    const auto anchor = anchors_.find(name);
    if (anchor != anchors_.end()) return events_.repeat(anchor->second, cursor_);
    return refuse(fmt::format("no anchor `&{}` comes before this alias; if the * is text, put it in quotes",
                              excerpt(name, 80)));
  }

  Read<> begin_node(const yaml_char_t* anchor, const yaml_char_t* tag) {
    if (std::exchange(at_root_, false) && events_.size() > 0) {
      return refuse("a second document starts here, after `---`; a file holds one, so split it");
    }
    constexpr std::array<std::string_view, 8> known_tags{
        "",           YAML_STR_TAG,   YAML_NULL_TAG, YAML_BOOL_TAG,
        YAML_INT_TAG, YAML_FLOAT_TAG, YAML_SEQ_TAG,  YAML_MAP_TAG};
    if (!std::ranges::contains(known_tags, text_of(tag))) {
      return refuse("YAML reads a leading ! as a tag; put the whole value in quotes");
    }
    if (anchor) anchors_.insert_or_assign(std::string(text_of(anchor)), events_.size());
    return {};
  }

  std::unexpected<Problem> refuse(std::string message) const {
    return std::unexpected(Problem{"syntax", std::move(message), cursor_.position()});
  }

  Problem failure() const {
    const std::string_view complaint = parser_.problem ? parser_.problem : "out of memory";
    std::size_t index = parser_.problem_mark.index;
    if (parser_.error == YAML_READER_ERROR) {
      index = count_characters(std::string_view(input_).substr(0, parser_.problem_offset));
    }
    // libyaml notices these mistakes far below their cause, so the place where the construct began is
    // reported.
    const bool ran_out = complaint.starts_with("found unexpected") || index >= count_characters(input_);
    if (parser_.context && (ran_out || complaint == "could not find expected ':'")) {
      index = parser_.context_mark.index;
    }
    return explain_syntax(source_, Cursor(source_).to_character(index), complaint);
  }

  std::string_view source_;
  Cursor cursor_;
  std::string input_;
  EventList& events_;
  yaml_parser_t parser_{};
  std::map<std::string, std::size_t, std::less<>> anchors_;
  bool at_root_ = false;
};

}  // namespace

Read<> read_yaml_events(std::string_view source, EventList& events) {
  // libyaml takes quadratic time over many of these, and the tags that they define would be refused anyway.
  for (const std::string_view directive : {"\n%TAG", "\r%TAG"}) {
    if (const std::size_t at = source.find(directive); at != std::string_view::npos) {
      return std::unexpected(Problem{"syntax", "%TAG directives are not supported; remove this line",
                                     Cursor(source).to_offset(at + 1).position()});
    }
  }
  return Scanner(source, events).scan();
}

}  // namespace otium::yaml
