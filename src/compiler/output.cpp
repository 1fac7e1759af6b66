#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.h"
#include "compiler/advice/same_model.h"
#include "compiler/passes.h"
#include "plan/choice_schema.h"

namespace otium::compiler {
namespace {

constexpr std::int64_t max_retries = 100;
constexpr std::int64_t max_answer_characters = std::int64_t{16} << 20;
constexpr std::size_t max_validators = 32;

void read_schema_validator(PartialPlan& partial, PartialStep& step, const Mapping& fields) {
  fields.require("schema", "{ type: object, properties: ... }");
  const yaml::Node* node = fields.find("schema");
  const CompiledSchema* compiled = node ? partial.schemas.compile(*node) : nullptr;
  if (!compiled) return;
  step.logic.validators.emplace_back(plan::FitsSchema{compiled->schema});

  if (!step.step.output_schema) step.step.output_schema = compiled->inlined;
}

void read_regex_validator(PartialPlan& partial, PartialStep& step, const Mapping& fields) {
  fields.require("pattern", "'^[A-Z]'");
  const yaml::Node* node = fields.scalar("pattern", "a regular expression in quotes");
  if (!node) return;
  re2::RE2::Options options(re2::RE2::Quiet);
  options.set_max_mem(std::int64_t{1} << 20);
  auto pattern = std::make_shared<const re2::RE2>(node->text, options);
  if (!pattern->ok()) {
    partial.reporter.error(
        *node, "bad_pattern",
        fmt::format("{}; write RE2 syntax, which has no look-around and no back-references",
                    excerpt(pattern->error())));
    return;
  }
  step.logic.validators.emplace_back(plan::MatchesPattern{std::move(pattern)});
}

void read_one_of_validator(PartialPlan& partial, PartialStep& step, const Mapping& fields) {
  constexpr std::string_view wanted = "a list of the answers to accept, such as [yes, no]";
  fields.require("values", "[yes, no]");
  const yaml::Node* values = fields.list("values", wanted);
  if (!values) return;
  if (values->elements.empty()) refuse_value_if_new(partial.reporter, *values, "'values'", wanted);
  plan::IsOneOf rule;
  for (const yaml::Node& value : values->elements) {
    if (!value.is_scalar()) refuse_value(partial.reporter, value, "this value", "a text or a number");
    rule.values.emplace_back(trim(value.text), value.to_json());
  }
  step.logic.validators.emplace_back(std::move(rule));
}

void read_length_validator(PartialPlan& /*partial*/, PartialStep& step, const Mapping& fields) {
  if (!fields.find("min")) fields.require("max", "500, or 'min'");
  const std::int64_t min = fields.integer("min", 0, max_answer_characters).value_or(0);
  step.logic.validators.emplace_back(
      plan::HasLength{static_cast<std::size_t>(min), fields.integer("max", min, max_answer_characters)});
}

void read_expr_validator(PartialPlan& /*partial*/, PartialStep& step, const Mapping& fields) {
  fields.require("that", "size(output) > 0");
  const yaml::Node* that = fields.find("that");
  const std::optional<std::string> message = fields.text("message");
  if (!that) return;
  step.validator_conditions.push_back(that);
  step.logic.validators.emplace_back(plan::Satisfies{.expected = message.value_or(that->text)});
}

struct ValidatorSyntax {
  keys::List keys;
  void (*read)(PartialPlan&, PartialStep&, const Mapping&);
};

// In the order of keys::validator_types.
constexpr std::array<ValidatorSyntax, keys::validator_types.size()> validator_syntaxes{{
    {keys::schema_validator, read_schema_validator},
    {keys::regex_validator, read_regex_validator},
    {keys::one_of_validator, read_one_of_validator},
    {keys::length_validator, read_length_validator},
    {keys::expr_validator, read_expr_validator},
}};

void read_validator(PartialPlan& partial, PartialStep& step, const yaml::Node& node) {
  if (!node.is_mapping()) {
    refuse_value(partial.reporter, node, "this validator", "a mapping such as { type: length, max: 500 }");
    return;
  }
  const yaml::Entry* type_entry = find_meant(partial.reporter, node, "type");
  if (!type_entry) {
    partial.reporter.error(node, "missing_key",
                           "a validator needs 'type'; add type: json_schema, regex, one_of, length or expr");
    return;
  }
  const auto type = read_choice(partial.reporter, type_entry->value, "'type'", keys::validator_types);
  if (!type || type_entry->key.text != "type") return;
  const ValidatorSyntax& syntax =
      validator_syntaxes.at(std::ranges::find(keys::validator_types, *type) - keys::validator_types.begin());
  syntax.read(partial, step,
              Mapping(partial.reporter, node, node, "the " + *type + " validator", syntax.keys));
}

void read_validators(PartialPlan& partial, PartialStep& step, const Mapping& output) {
  const yaml::Node* validators = output.list("validators", "a list such as [{ type: length, max: 500 }]");
  if (!validators) return;
  if (validators->elements.size() > max_validators) {
    partial.reporter.error(validators->elements[max_validators], "too_large",
                           fmt::format("a step has at most {} validators", max_validators));
    return;
  }
  for (const yaml::Node& node : validators->elements) read_validator(partial, step, node);
}

// By its structure alone, since the steps that it reads may not have been outlined yet.
ValueType type_of_value(const yaml::Node& node) {
  if (node.is_sequence()) return ValueType::of(Json::Type::array);
  if (node.is_scalar()) {
    const bool may_be_one_binding = node.text.starts_with("${") && node.text.ends_with('}');
    return may_be_one_binding ? ValueType() : ValueType::of(node.type());
  }
  ValueType::Fields fields;
  for (const auto& [key, value] : node.entries) fields.emplace_back(key.text, type_of_value(value));
  return ValueType::record(std::move(fields));
}

ValueType answer_type(const PartialStep& step) {
  if (const auto* rule = step.logic.find_validator<plan::FitsSchema>())
    return ValueType(rule->schema.shape());
  if (const auto* rule = step.logic.find_validator<plan::IsOneOf>()) {
    Json::Array values;
    for (const auto& [spelling, value] : rule->values) values.push_back(value);
    return ValueType::one_of(std::move(values));
  }
  if (step.step.kind == plan::StepKind::value) return type_of_value(step.fields.entry("value")->value);
  if (step.step.is_embedding()) return ValueType::list_of(ValueType::of(Json::Type::number));
  return step.step.kind == plan::StepKind::model ? ValueType::of(Json::Type::string) : ValueType();
}

plan::AttemptPolicy read_policy(const PartialPlan& partial, const plan::Step& step,
                                const Mapping& on_invalid) {
  plan::AttemptPolicy policy{
      .retries = static_cast<int>(on_invalid.integer("retry", 0, max_retries).value_or(0)),
      .feedback = on_invalid.flag("feedback").value_or(false)};
  if (const std::optional<Mapping> fallback = on_invalid.mapping("fallback", keys::fallback)) {
    policy.fallback_product = read_product(partial, *fallback);
    warn_about_same_model(partial.reporter, partial.catalog, step.product, "fallback", *fallback);
    policy.fallback_retries = static_cast<int>(fallback->integer("retry", 0, max_retries).value_or(0));
  }
  return policy;
}

// A validator that could not be read may be the one that these keys need, so `is_sound` says that all were.
void read_leniency(const PartialPlan& partial, PartialStep& step, const Mapping& output, bool is_sound) {
  plan::Logic& logic = step.logic;
  logic.is_lenient = output.flag("lenient").value_or(false);
  logic.is_constrained = output.flag("constrain").value_or(false);
  if (!is_sound) return;
  const bool has_schema = logic.find_validator<plan::FitsSchema>() != nullptr;
  const bool has_choices = logic.find_validator<plan::IsOneOf>() != nullptr;
  const yaml::Node* body = step.fields.find("body");
  const auto refuse = [&](std::string_view key, std::string message) {
    partial.reporter.error(output.entry(key)->key, "bad_value", std::move(message));
  };
  if (logic.is_lenient && !has_schema && !has_choices)
    refuse("lenient", "'lenient' applies to a one_of or json_schema validator; add one, or remove it");
  if (!logic.is_constrained) return;
  if (has_schema) {
    refuse("constrain", "the server is already asked for this step's schema; remove 'constrain'");
  } else if (!has_choices) {
    refuse("constrain",
           "'constrain' asks for one of the values of a one_of validator; add one, or remove it");
  } else if (body && body->find("response_format")) {
    refuse("constrain", "'constrain' and the body's response_format both say what to answer; remove one");
  }
}

bool writes_text(const plan::Step& step) {
  return step.kind == plan::StepKind::model && !step.is_embedding();
}

void read_model_options(const PartialPlan& partial, PartialStep& step, const Mapping& output) {
  if (writes_text(step.step)) {
    step.step.allow_truncated = output.flag("allow_truncated").value_or(false);
    if (const auto on_invalid = output.mapping("on_invalid", keys::on_invalid)) {
      step.step.policy = read_policy(partial, step.step, *on_invalid);
    }
    return;
  }
  for (const std::string_view key : {"on_invalid", "allow_truncated", "lenient", "constrain"}) {
    if (const yaml::Entry* entry = output.entry(key)) {
      partial.reporter.error(entry->key, "unknown_key",
                             fmt::format("only a model step {}takes '{}'; remove it",
                                         step.step.is_embedding() ? "with a 'body' " : "", key));
    }
  }
}

}  // namespace

void read_output(PartialPlan& partial, PartialStep& step) {
  const std::optional<Mapping> output = step.fields.mapping("output", keys::output);
  if (!output) {
    step.answer = answer_type(step);
    return;
  }
  const std::size_t errors_before = partial.reporter.error_count();
  read_validators(partial, step, *output);
  const yaml::Node* written = output->find("validators");
  const bool all_read = !written || written->elements.size() == step.logic.validators.size();
  const bool is_sound =
      all_read && !output->has_unread_parts() && partial.reporter.error_count() == errors_before;
  if (is_sound || step.step.output_schema) step.answer = answer_type(step);
  read_model_options(partial, step, *output);
  step.is_output_known = is_sound;
  if (writes_text(step.step)) read_leniency(partial, step, *output, is_sound);
}

std::optional<Json> response_schema_of(const PartialStep& step) {
  const yaml::Node* body = step.fields.find("body");
  if (!body || body->find("response_format")) return std::nullopt;
  const auto* listed = step.logic.find_validator<plan::IsOneOf>();
  if (!step.logic.is_constrained || !listed) return step.step.output_schema;
  Json::Array spellings;
  for (const auto& [spelling, value] : listed->values) spellings.emplace_back(spelling);
  return plan::choice_schema(std::move(spellings));
}

}  // namespace otium::compiler
