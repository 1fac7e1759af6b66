#include "expr/template.h"

#include <algorithm>

#include "base/result.h"

namespace otium::expr {
namespace {

Parsed<Path> parse_binding(Scanner& scanner) {
  const Scanner start = scanner;
  if (scanner.take("{")) return start.error("a binding has one pair of braces, as in ${input.text}");
  if (scanner.next_word().empty()) {
    return start.error("expected a path after ${, such as ${input.text}; write $${ for a literal ${");
  }
  Path path = TRY(scanner.path_with_fallback());
  const Scanner end = scanner;
  if (!scanner.take("}")) {
    return end.error(
        "expected } here: a binding holds one path, or several joined by ??; write $${ for a literal ${");
  }
  return path;
}

void append_filled(std::string& out, const Text& text, const Scope& scope, MissingValue& missing) {
  out += text.start;
  Json scratch;
  for (const Binding& binding : text.bindings) {
    if (binding.path.is_asset_alone()) {
      if (const std::string* asset = find_asset_text(binding.path, scope, missing)) out += *asset;
    } else if (const Json* value = find_value(binding.path, scope, scratch, missing)) {
      append_text(out, *value);
    }
    out += binding.text_after;
  }
}

bool is_present(const Template& part, const Scope& scope, MissingValue& missing) {
  return !part.when || holds(*part.when, scope, missing);
}

std::string fill_text(const Template& form, const Scope& scope, MissingValue& missing) {
  std::string text;
  append_filled(text, form.text, scope, missing);
  for (const Template& section : form.parts) {
    if (is_present(section, scope, missing)) append_filled(text, section.text, scope, missing);
  }
  return text;
}

Json::Array fill_array(const Template& form, const Scope& scope, MissingValue& missing) {
  Json::Array elements;
  elements.reserve(form.parts.size());
  for (const Template& part : form.parts) {
    if (is_present(part, scope, missing)) elements.push_back(fill(part, scope, missing));
  }
  return elements;
}

Json::Object fill_object(const Template& form, const Scope& scope, MissingValue& missing) {
  constexpr std::size_t added_for_the_backend = 3;
  Json::Object members;
  members.reserve(form.parts.size() + added_for_the_backend);
  for (const Template& part : form.parts) members.emplace_back(part.key, fill(part, scope, missing));
  return members;
}

}  // namespace

Text parse_text(std::string_view source, std::vector<SyntaxError>& errors) {
  Text text;
  for (std::size_t done = 0; done < source.size();) {
    std::string& fixed = text.bindings.empty() ? text.start : text.bindings.back().text_after;
    const std::size_t open = std::min(source.find("${", done), source.size());
    const bool is_escaped = open > done && source[open - 1] == '$';
    fixed += source.substr(done, open - done);
    if (open == source.size()) break;
    Scanner scanner(source, open + 2);
    if (is_escaped) {
      fixed += '{';
      done = open + 2;
    } else if (Parsed<Path> path = parse_binding(scanner)) {
      text.bindings.push_back({.path = *std::move(path)});
      done = scanner.offset();
    } else {
      done = source.find_first_of("}\n", path.error().offset);
      errors.push_back(std::move(path.error()));
    }
  }
  return text;
}

Json fill(const Template& form, const Scope& scope, MissingValue& missing) {
  switch (form.kind) {
    case Template::Kind::constant: return form.constant;
    case Template::Kind::text:
    case Template::Kind::sections: return fill_text(form, scope, missing);
    case Template::Kind::array: return fill_array(form, scope, missing);
    case Template::Kind::object: return fill_object(form, scope, missing);
    case Template::Kind::value: break;
  }
  Json scratch;
  const Json* value = find_value(form.text.bindings.front().path, scope, scratch, missing);
  return value ? *value : Json();
}

}  // namespace otium::expr
