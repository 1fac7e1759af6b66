#include <algorithm>

#include <fmt/core.h>

#include "base/result.h"
#include "base/text.h"
#include "base/yaml_events.h"

namespace otium::yaml {
namespace {

Read<> check_bytes(std::string_view source, const Limits& limits) {
  if (source.size() > limits.max_bytes) {
    return std::unexpected(
        Problem{"too_large", fmt::format("the file is larger than the limit of {}",
                                         format_bytes(static_cast<std::int64_t>(limits.max_bytes)))});
  }
  // Zero bytes are valid UTF-8, but in a text file they mean UTF-16.
  const std::size_t bad = std::min(find_invalid_utf8(source).value_or(source.size()), source.find('\0'));
  if (bad == source.size()) return {};
  return std::unexpected(Problem{"not_utf8", "the file is not UTF-8 from here on; save it again as UTF-8",
                                 Cursor(source.substr(0, bad)).to_offset(bad).position()});
}

std::size_t json_token_length(std::string_view rest) {
  if (rest[0] != '"') return std::min(rest.find_first_of(",]} \t\r\n"), rest.size());
  std::size_t end = 1;
  while (rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
  return end + 1;
}

Read<> add_json_scalar(Cursor& cursor, EventList& events) {
  const std::string_view token = cursor.rest().substr(0, json_token_length(cursor.rest()));
  const bool is_string = token.starts_with('"');
  std::string text(is_string ? parse_json(token).value().text() : token);
  TRY(events.add(Event::Type::scalar, cursor, std::move(text),
                 is_string ? Style::double_quoted : Style::plain));
  cursor.to_offset(cursor.offset() + token.size() - 1);
  return {};
}

// libyaml refuses some JSON: surrogate pairs, long keys, a colon on the next line. `source` must be valid.
Read<> read_json_events(std::string_view source, EventList& events) {
  for (Cursor cursor(source); !cursor.rest().empty(); cursor.step()) {
    const char next = cursor.rest()[0];
    if (next == '{' || next == '[') {
      TRY(events.add(next == '{' ? Event::Type::mapping : Event::Type::sequence, cursor));
    } else if (next == '}' || next == ']') {
      TRY(events.add(Event::Type::end, cursor));
    } else if (next > ' ' && next != ',' && next != ':') {
      TRY(add_json_scalar(cursor, events));
    }
  }
  return {};
}

Read<Document> read_document(std::string_view source, const Limits& limits) {
  TRY(check_bytes(source, limits));
  EventList events(limits);
  const bool is_json = parse_json(Cursor(source).rest()).has_value();
  TRY(is_json ? read_json_events(source, events) : read_yaml_events(source, events));
  return std::move(events).build();
}

}  // namespace

Document parse(std::string_view source, const Limits& limits) {
  Read<Document> document = read_document(source, limits);
  if (!document) return {.problems = {document.error()}};
  return *std::move(document);
}

}  // namespace otium::yaml
