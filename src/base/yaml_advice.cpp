#include <algorithm>
#include <array>

#include "base/yaml_events.h"

namespace otium::yaml {
namespace {

struct Advice {
  std::string_view complaint;  // how libyaml's begins
  std::string_view message;
};

constexpr std::array<Advice, 13> advice{{
    {"mapping values are not allowed",
     "a `: ` here would start a mapping; put the text in quotes, or line the key up with its neighbours"},
    {"could not find expected ':'",
     "this line needs a `key: ` in front, or the indentation of the text above"},
    {"did not find expected key",
     "this does not line up with the keys above; check the indentation, and that quotes enclose a whole "
     "value"},
    {"did not find expected '-'", "this does not line up with the list above; check the indentation"},
    {"did not find expected ',' or '}'",
     "a `,` or the closing `}` is missing; text with , [ ] { } needs quotes"},
    {"did not find expected ',' or ']'",
     "a `,` or the closing `]` is missing; text with , [ ] { } needs quotes"},
    {"did not find expected node content", "a value or a closing bracket is missing here"},
    {"did not find expected alphabetic",
     "YAML reads a leading * or & as an alias; put the whole value in quotes"},
    {"found unexpected", "this quote is never closed"},
    {"found character that cannot start", "a value cannot start with this character; put it in quotes"},
    {"found unknown escape", R"(unknown escape; write \\ for a backslash, or use single quotes)"},
    {"found invalid Unicode",
     R"(this escape is no character; write the character itself, or \U and 8 digits)"},
    {"control characters",
     "this is a control character; remove it, or write it as an escape in double quotes"},
}};

bool is_indented_with_tab(const Cursor& place) {
  const std::string line = std::string(place.line_so_far()).append(place.rest().substr(0, 1));
  return line.find('\t') < line.find_first_not_of(" \t") || place.rest().starts_with('\t');
}

// `before` is the last character on the line that is not a space, or 0.
std::string_view advice_on_pasted_mark(const Cursor& at, char before) {
  if (at.rest().starts_with("```") && at.position().column == 1) {
    return "this is a Markdown fence; remove it, and the one that closes it";
  }
  if (at.rest().starts_with("//") && before == 0) return "a comment starts with #";
  if (at.rest().starts_with("\u00A0") && (before == 0 || before == ':')) {
    return "this is a no-break space; type an ordinary one";
  }
  return {};
}

// Looks for characters that come with text pasted from a chat or a web page, such as a code fence. libyaml
// reports its error on their line or on the next, or even later if they start a line.
std::optional<Problem> find_pasted_mark(std::string_view source, int line) {
  char before = 0;
  for (Cursor at(source); !at.rest().empty() && at.position().line <= line; at.step()) {
    if (at.position().line + 1 < line && at.position().column > 1) continue;
    if (at.position().column == 1) before = 0;
    const std::string_view message = advice_on_pasted_mark(at, before);
    if (!message.empty()) return Problem{"syntax", std::string(message), at.position()};
    if (at.rest().front() != ' ') before = at.rest().front();
  }
  return std::nullopt;
}

}  // namespace

Problem explain_syntax(std::string_view source, const Cursor& place, std::string_view complaint) {
  if (std::optional<Problem> mark = find_pasted_mark(source, place.position().line)) return *std::move(mark);
  Position position = place.position();
  const auto problem = [&](std::string_view message) {
    return Problem{"syntax", std::string(message), position};
  };
  if (place.line_so_far().ends_with('$') && place.rest().starts_with('{')) {
    --position.column;
    return problem("inside { } or [ ] a binding needs quotes: write \"${…}\"");
  }
  if (is_indented_with_tab(place)) return problem("YAML does not allow a tab here; indent with spaces");
  if (place.line_so_far().contains(": !")) {
    return problem("YAML reads a leading ! as a tag; put the whole value in quotes");
  }
  const auto* known =
      std::ranges::find_if(advice, [&](const Advice& one) { return complaint.starts_with(one.complaint); });
  return problem(known == advice.end() ? "this is not YAML: " + std::string(complaint)
                                       : std::string(known->message));
}

// A comment that is meant as one has a space after its mark, and no binding.
bool is_cut_at_hash(std::string_view source, const Node& scalar) {
  std::string_view rest = source.substr(std::min<std::size_t>(scalar.offset, source.size()));
  if (scalar.style != Style::plain || scalar.text.empty() || !rest.starts_with(scalar.text)) return false;
  rest.remove_prefix(scalar.text.size());
  rest = rest.substr(0, rest.find_first_of("\r\n"));
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
  return rest.size() > 1 && rest[0] == '#' && (rest.find_first_of(" \t#", 1) != 1 || rest.contains("${"));
}

}  // namespace otium::yaml
