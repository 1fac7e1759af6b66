#include "compiler/advice/placeholders.h"

#include <algorithm>
#include <optional>
#include <string>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.h"
#include "compiler/advice/pitfalls.h"
#include "plan/visit_paths.h"

namespace otium::compiler {
namespace {

struct Placeholder {
  std::string_view source;  // Within the scalar's text.
  std::string name;

  Place get_location(const yaml::Node& scalar) const { return {scalar, source.data() - scalar.text.data()}; }
};

std::vector<Placeholder> find_placeholders(const yaml::Node& scalar) {
  // A brace after `$` opens a binding, and one after a command such as `\boxed` is LaTeX.
  static const re2::RE2 pattern(
      R"(\$\{|\\\w+(?:\{[^{}]*\})+)"
      R"(|(\{\{? *([\pL_][\pL\pN_.-]*(?: [\pL\pN_]+){0,2}) *(?:\|[^{}]*\}\}|\}\}?)))"
      R"(|(\$(input(?:\.[\w-]+)+)))");
  std::vector<Placeholder> placeholders;
  re2::StringPiece remainder(scalar.text);
  re2::StringPiece braced;
  re2::StringPiece prefixed;
  std::string braced_name;
  std::string prefixed_name;
  while (placeholders.size() < max_findings &&
         re2::RE2::FindAndConsume(&remainder, pattern, &braced, &braced_name, &prefixed, &prefixed_name)) {
    const re2::StringPiece source = braced.empty() ? prefixed : braced;
    if (!source.empty())
      placeholders.push_back({{source.data(), source.size()}, braced_name + prefixed_name});
  }
  return placeholders;
}

std::string format_input_path(const std::string& property) {
  static const re2::RE2 plain_path(R"([\w.-]+)");
  return re2::RE2::FullMatch(property, plain_path) ? "input." + property
                                                   : fmt::format("input[{}]", Json(property).dump());
}

// Returns the path that a placeholder named `name` probably stands for, or nullopt if the input schema and
// the workflow define nothing similar.
std::optional<std::string> suggest_path(const Site& site, const std::string& name) {
  const std::string root = name.substr(0, name.find('.'));
  const auto properties = site.partial.input.field_names();
  if (properties && std::ranges::contains(*properties, root)) return format_input_path(name);
  if (root == "input" || root == "nodes" || root == "assets" || root == "each") return name;
  if (site.partial.assets.contains(root)) return "assets." + name;
  if (root != site.step.step.key && site.partial.step_numbers.contains(root))
    return fmt::format("nodes.{}.output{}", root, name.substr(root.size()));
  if (root == "item" || root == "row") return (site.each ? "each.value" : "input") + name.substr(root.size());
  if (!properties) return format_input_path(name);
  return near_miss(name, *properties).transform(format_input_path);
}

}  // namespace

void PlaceholderCheck::add_text(const yaml::Node& scalar, const expr::Text& text) {
  scalars_.push_back(&scalar);
  for (const expr::Binding& binding : text.bindings) {
    varies_between_items_ |= !binding.path.is_asset_alone() || !binding.path.index.empty();
    plan::visit_paths(binding.path, [&](const expr::Path& path) {
      if (path.root != expr::Root::input) return;
      reads_entire_input_ |= path.segments.size() == 1;
      if (path.segments.size() > 1) read_properties_.insert(path.segments[1].name);
    });
  }
}

void PlaceholderCheck::report_findings() const {
  for (const yaml::Node* scalar : scalars_) {
    if (site_.partial.reporter.is_full()) return;
    if (!varies_between_items_ && report_constant_prompt(*scalar)) continue;
    warn_of_unfilled_binding(site_.partial.reporter, *scalar);
    warn_of_unread_properties(*scalar);
  }
}

// Returns whether `scalar` has a placeholder.
bool PlaceholderCheck::report_constant_prompt(const yaml::Node& scalar) const {
  const std::vector<Placeholder> placeholders = find_placeholders(scalar);
  for (const Placeholder& placeholder : placeholders) {
    const std::optional<std::string> path = suggest_path(site_, placeholder.name);
    const std::string message =
        fmt::format("{} is sent literally, so every item would get the same prompt; write ${{{}}}",
                    in_quotes(placeholder.source), excerpt(path.value_or("input.NAME")));
    if (path) {
      site_.partial.reporter.error_if_new(placeholder.get_location(scalar), "literal_placeholder", message);
    } else {
      site_.partial.reporter.warn(placeholder.get_location(scalar), "literal_placeholder", message);
    }
  }
  return !placeholders.empty();
}

void PlaceholderCheck::warn_of_unread_properties(const yaml::Node& scalar) const {
  const std::vector<Placeholder> placeholders = find_placeholders(scalar);
  if (placeholders.empty() || reads_entire_input_) return;
  const auto properties = site_.partial.input.field_names().value_or(std::vector<std::string>());
  for (const Placeholder& placeholder : placeholders) {
    if (!std::ranges::contains(properties, placeholder.name) || read_properties_.contains(placeholder.name))
      continue;
    site_.partial.reporter.warn(
        placeholder.get_location(scalar), "literal_placeholder",
        fmt::format("{} is sent literally; to insert the input's property, write ${{{}}}",
                    in_quotes(placeholder.source), excerpt(format_input_path(placeholder.name))));
  }
}

}  // namespace otium::compiler
