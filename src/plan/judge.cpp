#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/result.h"
#include "base/text.h"
#include "plan/choice_schema.h"
#include "plan/evaluate.h"
#include "plan/lenient.h"
#include "plan/logic.h"
#include "plan/thinking.h"

namespace otium::plan {
namespace {

std::string_view without_leading(std::string_view text, std::string_view bytes) {
  return text.substr(std::min(text.find_first_not_of(bytes), text.size()));
}

// The word after an opening fence names a language, unless it is part of the answer.
std::string_view without_language(std::string_view fenced) {
  const std::string_view rest =
      without_leading(fenced, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ5");
  const bool ends_line = without_leading(rest, " \t\r").starts_with('\n');
  const bool is_json = to_lower(fenced.substr(0, fenced.size() - rest.size())) == "json";
  return (ends_line || is_json) && !trim(rest).empty() ? rest : fenced;
}

std::string_view without_fence(std::string_view text) {
  text = trim(text);
  if (!text.starts_with("```") || !text.ends_with("```")) return text;
  text = without_leading(text, "`");
  return trim(without_language(text.substr(0, text.find_last_not_of('`') + 1)));
}

const Json* find_choice(const IsOneOf& rule, std::string_view text) {
  const auto found = std::ranges::find(rule.values, trim(text), &Json::Member::first);
  return found == rule.values.end() ? nullptr : &found->second;
}

// Applies validators to one answer, and collects what they reject.
struct AnswerChecker {
  const expr::Scope& scope;
  const Json& output;
  std::string_view text;
  Verdicts verdicts;

  void operator()(const FitsSchema& rule) {
    for (schema::Violation& violation : rule.schema.validate(output)) {
      verdicts.push_back({"json_schema", std::move(violation.pointer), std::move(violation.expected)});
    }
  }

  void operator()(const MatchesPattern& rule) {
    if (re2::RE2::PartialMatch({text.data(), text.size()}, *rule.pattern)) return;
    verdicts.push_back({"regex", "", "text that matches " + rule.pattern->pattern()});
  }

  void operator()(const IsOneOf& rule) {
    if (find_choice(rule, text)) return;
    std::string choices;
    for (const auto& [spelling, value] : rule.values) choices += (choices.empty() ? "" : ", ") + spelling;
    verdicts.push_back({"one_of", "", "exactly one of: " + choices});
  }

  void operator()(const HasLength& rule) {
    const std::size_t length = count_characters(text);
    if (length < rule.min)
      verdicts.push_back({"length", "", fmt::format("at least {} characters", rule.min)});
    if (length > rule.max.value_or(length)) {
      verdicts.push_back({"length", "", fmt::format("at most {} characters", *rule.max)});
    }
  }

  void operator()(const Satisfies& rule) {
    expr::Scope with_output = scope;
    with_output.output = &output;
    expr::MissingValue reads_as_null;
    if (!expr::holds(rule.condition, with_output, reads_as_null))
      verdicts.push_back({"expr", "", rule.expected});
  }
};

// `source` is the text of an output that is not a string.
std::expected<Json, Verdicts> validate(const Logic& logic, const expr::Scope& scope, Json output,
                                       std::string_view source) {
  AnswerChecker checker{scope, output, output.is_string() ? output.text() : source};
  // An `expr` validator assumes an output of the right form, so it runs only once the others have passed.
  for (const bool conditions : {false, true}) {
    for (const Validator& validator : logic.validators) {
      if (std::holds_alternative<Satisfies>(validator) == conditions) std::visit(checker, validator);
    }
    if (!checker.verdicts.empty()) return std::unexpected(std::move(checker.verdicts));
  }
  return output;
}

// Under `one_of` alone, the output is the value that the text spells.
std::expected<Json, Verdicts> validate_with_choice(const Logic& logic, const expr::Scope& scope, Json output,
                                                   std::string_view text) {
  const auto* choices = logic.find_validator<FitsSchema>() ? nullptr : logic.find_validator<IsOneOf>();
  if (const Json* picked = choices ? find_choice(*choices, text) : nullptr) {
    return validate(logic, scope, *picked, trim(text));
  }
  return validate(logic, scope, std::move(output), text);
}

std::expected<Json, Verdicts> judge_choice(const Logic& logic, const IsOneOf& rule, const expr::Scope& scope,
                                           std::string_view text) {
  const std::optional<std::string> unwrapped = logic.is_constrained ? unwrap_choice(text) : std::nullopt;
  if (unwrapped && !find_choice(rule, text)) text = *unwrapped;
  if (logic.is_lenient && !find_choice(rule, text)) {
    if (const Json::Member* meant = find_loose_choice(rule.values, text)) text = meant->first;
  }
  return validate_with_choice(logic, scope, Json(text), text);
}

std::expected<Json, Verdicts> judge_json(const Logic& logic, const FitsSchema& rule, const expr::Scope& scope,
                                         std::string_view text) {
  auto parsed = parse_json(text);
  if (!parsed && parsed.error().kind == JsonError::Kind::too_many_values) {
    return std::unexpected(
        Verdicts{{"invalid_json", "", fmt::format("at most {} JSON values and keys", max_json_values)}});
  }
  std::string found_text;
  if (!parsed && logic.is_lenient) {
    if (std::optional<Json> found = find_json_in_prose(text, rule.schema.shape())) {
      text = found_text = found->dump();
      parsed = *std::move(found);
    }
  }
  if (!parsed) return std::unexpected(Verdicts{{"invalid_json", "", "one JSON value and nothing else"}});
  if (logic.is_lenient && !rule.schema.validate(*parsed, 1).empty())
    parsed = with_enum_spellings(*parsed, rule.schema.shape());
  return validate(logic, scope, *std::move(parsed), text);
}

}  // namespace

Json Verdict::to_json() const {
  return Json::object({{"ok", false}, {"code", code}, {"pointer", pointer}, {"expected", expected}});
}

std::string Verdict::describe() const {
  return fmt::format("{}{}{}: expected {}", code, pointer.empty() ? "" : " at ", pointer, expected);
}

std::expected<Json, Verdicts> judge_text(const Step& step, const expr::Scope& scope, std::string_view text) {
  if (!step.logic) return Json(text);
  const Logic& logic = *step.logic;
  text = without_thinking(text);
  if (const auto* rule = logic.find_validator<FitsSchema>())
    return judge_json(logic, *rule, scope, without_fence(text));
  if (const auto* rule = logic.find_validator<IsOneOf>())
    return judge_choice(logic, *rule, scope, without_fence(text));
  return validate(logic, scope, Json(text), text);
}

std::expected<Json, Verdicts> judge_value(const Step& step, const expr::Scope& scope, Json value) {
  if (!step.logic || step.logic->validators.empty()) return value;
  std::string text;
  expr::append_text(text, value);
  return validate_with_choice(*step.logic, scope, std::move(value), text);
}

}  // namespace otium::plan
