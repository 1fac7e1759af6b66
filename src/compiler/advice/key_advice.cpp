#include "compiler/advice/key_advice.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace otium::compiler {
namespace {

constexpr auto foreign_keys = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"steps", "nodes"},
    {"jobs", "nodes"},
    {"tasks", "nodes"},
    {"if", "when"},
    {"condition", "when"},
    {"depends_on", "after"},
    {"needs", "after"},
    {"model", "product"},
    {"retries", "retry"},
    {"max_retries", "retry"},
    {"arguments", "args"},
    {"regex", "pattern"},
    {"enum", "values"},
});

constexpr auto keys_of_target = keys::list("model", "product");
constexpr auto keys_of_body = keys::list("messages", "max_tokens", "temperature", "top_p", "response_format");
constexpr auto keys_of_schema = keys::list("type", "properties", "required", "$ref", "additionalProperties");
constexpr auto keys_of_policy = keys::list("retry", "retries", "feedback", "fallback");

struct Misplacement {
  keys::List strays;
  keys::List found_among;
  std::string_view advice;
};

constexpr auto misplacements = std::to_array<Misplacement>({
    {keys_of_target, keys::step, "write target: { product: NAME }"},
    {keys_of_body, keys::step, "the request's fields go under 'body'"},
    {keys::output, keys::step, "put it under 'output'"},
    {keys_of_policy, keys::step, "write output: { on_invalid: { retry: N } }"},
    {keys_of_policy, keys::output, "put it under 'on_invalid'"},
    {keys::input, keys::output, "write validators: [{ type: json_schema, schema: ... }]"},
    {keys_of_schema, keys::input, "the JSON Schema goes under 'schema'"},
    {keys::roles, keys::message, "write { role: ROLE, content: TEXT }"},
});

bool is_among(std::string_view word, keys::List words) { return std::ranges::contains(words, word); }

bool looks_like_step(const yaml::Node& node) {
  return node.find("target") || node.find("tool") || node.find("external");
}

}  // namespace

std::optional<std::string_view> meant_key(std::string_view word, keys::List known) {
  for (const auto& [foreign, ours] : foreign_keys) {
    if (word == foreign && is_among(ours, known)) return ours;
  }
  const auto meant = near_miss(word, std::vector<std::string>(known.begin(), known.end()));
  if (!meant) return std::nullopt;
  return *std::ranges::find(known, *meant);
}

std::optional<std::string_view> advice_on_level(const yaml::Entry& entry, keys::List known) {
  for (const auto& [strays, found_among, advice] : misplacements) {
    if (is_among(entry.key.text, strays) && std::ranges::equal(known, found_among)) return advice;
  }
  if (entry.key.text.starts_with("\u00A0")) return "it is indented with no-break spaces; type ordinary ones";
  if (looks_like_step(entry.value)) return "a step goes directly under 'nodes', so check its indentation";
  return std::nullopt;
}

}  // namespace otium::compiler
