#include "eval/output_path.h"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "plan/evaluate.h"
#include "plan/logic.h"

namespace otium::eval {
namespace {

Failure refuse(std::string message) { return fail(Fault::invalid, "unknown_output", std::move(message)); }

std::string advice(std::string_view word, const std::vector<std::string>& names) {
  const std::optional<std::string> close = near_miss(word, names);
  return close ? fmt::format("is it \"{}\"?", *close)
               : excerpt(fmt::format("there are: {}", fmt::join(names, ", ")));
}

std::vector<std::string> split_at_dots(std::string_view text) {
  std::vector<std::string> names(1);
  for (const char letter : text) {
    if (letter == '.') {
      names.emplace_back();
    } else {
      names.back() += letter;
    }
  }
  return names;
}

plan::Step without_conditions(plan::Step step) {
  auto logic = std::make_shared<plan::Logic>(*step.logic);
  std::erase_if(logic->validators,
                [](const auto& rule) { return std::holds_alternative<plan::Satisfies>(rule); });
  step.logic = std::move(logic);
  return step;
}

schema::Shape shape_of_output(const plan::Step& step) {
  const auto shape_of = [](const Json& schema) { return schema::Schema::compile(schema).value().shape(); };
  if (step.gives_list() || (step.has_elements() && step.logic->list->group_by))
    return shape_of(Json::object({{"type", "array"}}));
  if (const auto* rule = step.logic->find_validator<plan::FitsSchema>()) return rule->schema.shape();
  if (const auto* rule = step.logic->find_validator<plan::IsOneOf>()) {
    Json::Array values;
    for (const auto& [spelling, value] : rule->values) {
      if (!std::ranges::contains(values, value)) values.push_back(value);
    }
    return shape_of(Json::object({{"enum", std::move(values)}}));
  }
  return step.kind == plan::StepKind::model ? shape_of(Json::object({{"type", "string"}})) : schema::Shape();
}

// A text is left out, since any cell would pass for one.
tables::Field cell_type_for(const schema::Shape& shape) {
  tables::Field field{.required = true, .choices = shape.values().value_or(Json::Array())};
  for (const Json::Type type :
       {Json::Type::null, Json::Type::boolean, Json::Type::number, Json::Type::array, Json::Type::object}) {
    if (shape.may_be(type)) field.types.emplace_back(name_of(type));
  }
  return field;
}

}  // namespace

Result<OutputPath> OutputPath::find(const plan::Plan& plan, std::string_view text) {
  OutputPath path;
  path.fields_ = split_at_dots(text);
  const std::string key = path.fields_.front();
  path.fields_.erase(path.fields_.begin());
  const std::optional<int> step = plan.find_step(key);
  if (!step) {
    std::vector<std::string> keys;
    for (const plan::Step& written : plan.steps) {
      if (!written.is_helper) keys.push_back(written.key);
    }
    return refuse(fmt::format("no step is named \"{}\"; {}", key, advice(key, keys)));
  }
  if (plan.steps[*step].set_scope)
    return refuse(fmt::format("the step {} has one output for the whole set, and none for a row", key));
  path.step_ = without_conditions(plan.steps[*step]);
  path.shape_ = shape_of_output(path.step_);
  Json schema = path.step_.output_schema.value_or(Json());
  for (const std::string& field : path.fields_) {
    if (!path.shape_.may_be(Json::Type::object))
      return refuse(fmt::format("{} names the field \"{}\" of {}, which has no fields", text, field,
                                path.shape_.describe()));
    if (!path.shape_.may_have(field)) {
      return refuse(
          fmt::format("the output of {} has no field \"{}\"; {}", key, field,
                      advice(field, path.shape_.properties().value_or(std::vector<std::string>()))));
    }
    path.shape_ = path.shape_.property(field);
    schema = Json(schema["properties"][field]);
  }
  if (auto compiled = schema::Schema::compile(schema); compiled && !schema.dump().contains("\"$ref\""))
    path.field_schema_ = *std::move(compiled);
  path.cell_type_ = cell_type_for(path.shape_);
  return path;
}

bool OutputPath::may_be_number_or_boolean() const {
  return shape_.may_be(Json::Type::number) || shape_.may_be(Json::Type::boolean);
}

const Json* OutputPath::in(const Json& output_line) const {
  const Json* value = output_line["nodes"][step_.key].find("body");
  for (const std::string& field : fields_) value = value ? value->find(field) : nullptr;
  return value;
}

bool OutputPath::is_learned_in(const Json& output_line) const {
  return output_line["nodes"][step_.key]["source"].text() == "learned";
}

std::expected<Json, std::string> OutputPath::read_label(std::string_view cell,
                                                        tables::Conventions conventions) const {
  cell = trim(cell);
  const auto typed = cell_type_.read(cell, conventions);
  if (!typed && !shape_.may_be(Json::Type::string)) return std::unexpected(typed.error());
  // Where the output may be a text too, a cell is a value of another type only if it is written as JSON is.
  const bool is_typed =
      typed && (!shape_.may_be(Json::Type::string) || !cell_type_.choices.empty() || parse_json(cell));
  Json label = is_typed ? typed->value() : Json(cell);
  if (std::optional<std::string> why = why_impossible(label))
    return std::unexpected(fmt::format("\"{}\" is not {}", excerpt(cell, 80), *why));
  return label;
}

std::optional<std::string> OutputPath::why_impossible(const Json& label) const {
  if (!shape_.may_equal(label)) {
    std::vector<std::string> values;
    std::ranges::transform(cell_type_.choices, std::back_inserter(values), spell);
    return values.empty() ? shape_.describe() : "among its values; " + advice(spell(label), values);
  }
  if (step_.has_elements()) return std::nullopt;
  if (field_schema_) {
    const schema::Violations violations = field_schema_->validate(label, 1);
    if (!violations.empty()) return "valid; expected " + violations.front().expected;
  }
  if (!fields_.empty() || !cell_type_.choices.empty()) return std::nullopt;
  const auto judged = plan::judge_value(step_, {Json(), {}, expr::Assets()}, label);
  return judged ? std::nullopt : std::optional("valid; expected " + judged.error().front().expected);
}

std::string spell(const Json& value) {
  if (value.is_string()) return std::string(trim(value.text()));
  if (const std::optional<std::int64_t> whole = value.integer()) return std::to_string(*whole);
  const Json shortest = value.real();
  return (shortest == value ? shortest : value).dump();
}

bool is_same(const Json& output, const Json& label) {
  if (output.is_string() != label.is_string()) return spell(output) == spell(label);
  return output.is_string() ? trim(output.text()) == trim(label.text()) : output == label;
}

}  // namespace otium::eval
