#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "plan/plan.h"
#include "schema/schema.h"
#include "tables/fields.h"

namespace otium::eval {

// `STEP` or `STEP.FIELD`, in one workflow: a part of each item's output, and the values that it can have.
class OutputPath {
 public:
  // Refuses a path that no item's output can have. The message does not name the workflow.
  static Result<OutputPath> find(const plan::Plan& plan, std::string_view text);

  bool may_be_number_or_boolean() const;

  // Its value in an item's output line. Null when the step did not succeed or left the field out.
  const Json* in(const Json& output_line) const;
  bool is_learned_in(const Json& output_line) const;  // by a shortcut

  // A filled cell, as a value of the output's type. The error says why the step can never give it.
  std::expected<Json, std::string> read_label(std::string_view cell, tables::Conventions conventions) const;

 private:
  std::optional<std::string> why_impossible(const Json& label) const;

  plan::Step step_;  // without the validators that read more than the answer
  std::vector<std::string> fields_;
  schema::Shape shape_;
  std::optional<schema::Schema> field_schema_;  // where it can be had apart from the step's
  tables::Field cell_type_;
};

// How a value is shown, and what values are counted by: equal numbers are spelt alike, and a text is trimmed.
std::string spell(const Json& value);

// Whether an output is the label. White space around a text does not count.
bool is_same(const Json& output, const Json& label);

}  // namespace otium::eval
