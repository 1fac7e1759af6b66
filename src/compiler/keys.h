#pragma once

#include <array>
#include <span>
#include <string_view>

// The keys of each mapping in a workflow, and the words that some take. A test holds
// docs/workflow.schema.json to them.
namespace otium::compiler::keys {

using List = std::span<const std::string_view>;

template <class... Words>
constexpr auto list(Words... words) {
  return std::array{std::string_view(words)...};
}

inline constexpr auto workflow =
    list("name", "description", "asset_bundle", "input", "assets", "schemas", "tools", "nodes", "result");
inline constexpr auto input = list("schema", "files");
inline constexpr auto asset = list("key", "on_missing");
inline constexpr auto tools = list("endpoint");
inline constexpr auto result = list("rows_from", "where", "columns");

inline constexpr auto step =
    list("target", "body", "embed", "tool", "external", "value", "when", "after", "optional", "for_each",
         "samples", "reduce", "scope", "reuse", "output", "shortcut", "estimate");
inline constexpr auto target = list("product");
inline constexpr auto shortcut = list("agreement", "confidence", "on", "embed", "draft", "recall");
inline constexpr auto tool = list("name", "endpoint", "args", "timeout");
inline constexpr auto external = list("request", "timeout", "on_timeout");
inline constexpr auto for_each = list("in", "max", "chunk", "split", "on_failure");
inline constexpr auto split = list("tokens", "overlap");
inline constexpr auto reduce = list("in", "by", "chunk", "on_failure");
inline constexpr auto estimate = list("tokens_in", "tokens_out", "p50", "p95");

inline constexpr auto message =
    list("role", "content", "when", "name", "tool_calls", "tool_call_id", "function_call", "refusal", "audio",
         "reasoning_content", "cache_control");
inline constexpr auto section = list("text", "when");

inline constexpr auto output = list("validators", "on_invalid", "allow_truncated", "lenient", "constrain");
inline constexpr auto on_invalid = list("retry", "feedback", "fallback");
inline constexpr auto fallback = list("product", "retry");
inline constexpr auto schema_validator = list("type", "schema");
inline constexpr auto regex_validator = list("type", "pattern");
inline constexpr auto one_of_validator = list("type", "values");
inline constexpr auto length_validator = list("type", "min", "max");
inline constexpr auto expr_validator = list("type", "that", "message");

inline constexpr auto validator_types = list("json_schema", "regex", "one_of", "length", "expr");
inline constexpr auto roles = list("system", "developer", "user", "assistant", "tool", "function");
inline constexpr auto scopes = list("item", "set");
inline constexpr auto reuse = list("item", "any", "never");  // in the order of plan::Reuse
inline constexpr auto skip_or_fail = list("skip", "fail");

}  // namespace otium::compiler::keys
