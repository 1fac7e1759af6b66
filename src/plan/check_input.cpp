#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "plan/evaluate.h"
#include "schema/schema.h"

namespace otium::plan {
namespace {

std::optional<std::string> check_file(const FileProperty& property, const Json& file) {
  const auto has = [&](std::string_view part) { return file[part].is_string(); };
  const bool has_content = (has("text") && property.needs_text) || (has("url") && property.needs_url) ||
                           (!property.needs_text && !property.needs_url);
  if (file.is_null() || (has("name") && has_content)) return std::nullopt;
  return fmt::format(
      "input/{}: expected the name{}{} of a file; only otiumctl reads files, and a server never opens a path",
      excerpt(property.name), property.needs_text ? " and text" : "", property.needs_url ? " and url" : "");
}

// The input as its schema describes it, which is with a path for each file.
Json with_paths(const Plan& plan, const Json& input) {
  Json::Object members;
  for (const auto& [name, value] : input.members()) {
    const bool is_file = std::ranges::contains(plan.files, name, &FileProperty::name);
    members.emplace_back(name, is_file ? value["name"] : value);
  }
  return members;
}

std::optional<std::string> check_against(const schema::Schema& schema, const Json& input) {
  constexpr std::size_t most_named = 3;
  std::string faults;
  for (const schema::Violation& violation : schema.validate(input, most_named)) {
    faults += fmt::format("{}input{}: expected {}", faults.empty() ? "" : "; ", violation.pointer,
                          violation.expected);
  }
  return faults.empty() ? std::nullopt : std::optional(std::move(faults));
}

}  // namespace

std::optional<std::string> check_input(const Plan& plan, const Json& input) {
  for (const FileProperty& property : plan.files) {
    if (auto fault = check_file(property, input[property.name])) return fault;
  }
  if (!plan.input_schema) return std::nullopt;
  if (plan.files.empty() || !input.is_object()) return check_against(*plan.input_schema, input);
  return check_against(*plan.input_schema, with_paths(plan, input));
}

}  // namespace otium::plan
