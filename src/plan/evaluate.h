#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "expr/scope.h"
#include "plan/lists/elements.h"
#include "plan/plan.h"

// What a step does with one item's values. All pure.
namespace otium::plan {

// What can be told about a request without building it.
struct RequestShape {
  std::size_t fixed_bytes = 0;  // of its messages' text, up to the first value that is the item's own
  std::size_t bytes = 0;        // about
};

// A task whose request would be larger fails with `context_overflow`.
inline constexpr std::size_t max_request_bytes = std::size_t{32} << 20;

// Why a validator rejected an answer. It names the place and the rule, and never quotes the answer.
struct Verdict {
  std::string code;
  std::string pointer;
  std::string expected;

  Json to_json() const;
  std::string describe() const;  // "json_schema at /total: expected a number"
};
using Verdicts = std::vector<Verdict>;

// Applies `after` and `when` once every upstream step has ended, and gives the step's list if it has one.
std::expected<Elements, Obstacle> decide(const Step& step, const expr::Scope& scope);

// The same without the list, for a step that reads that in pages.
std::optional<Obstacle> check_conditions(const Step& step, const expr::Scope& scope);

// Finds whatever would stop `render`, without building the text.
std::expected<RequestShape, Obstacle> inspect(const Step& step, const expr::Scope& scope);

// A model step's body, a tool step's args, an external step's request or a value step's output. `inspect`
// must have passed.
Json render(const Step& step, const expr::Scope& scope);

// What the step's shortcut learns from. A value that is missing is left out.
std::string learned_text(const Step& step, const expr::Scope& scope);

// Runs the validators on a model's text, or on a tool's or a person's JSON, and gives the step's output.
std::expected<Json, Verdicts> judge_text(const Step& step, const expr::Scope& scope, std::string_view text);
std::expected<Json, Verdicts> judge_value(const Step& step, const expr::Scope& scope, Json value);

// Where and how `input` breaks the input schema or lacks what was read of its files, in words.
std::optional<std::string> check_input(const Plan& plan, const Json& input);

}  // namespace otium::plan
