#include "schema/schema.h"

#include "backend/schema_limits.h"
#include "fuzz.h"
#include "schema/placeholder.h"

// A schema and a value.
void otium::fuzz::try_input(std::string_view input) {
  const auto source = parse_json(take_part(input), 64);
  if (!source) return;
  const auto compiled = schema::Schema::compile(*source);
  if (!compiled) {
    for (const schema::Problem& problem : compiled.error()) ensure_utf8(problem.message);
    return;
  }
  const Json value = parse_json(input).value_or(Json());
  const schema::Violations violations = compiled->validate(value);
  for (const schema::Violation& violation : violations) ensure_utf8(violation.expected);
  ensure(!violations.empty() || compiled->shape().may_be(value.type()),
         "a shape allows what its schema does");

  const Json inlined = compiled->inlined();
  const auto again = schema::Schema::compile(inlined);
  ensure(again.has_value(), "an inlined schema compiles");
  ensure(again->validate(value).empty() == violations.empty(), "inlining changes no verdict");

  ensure_writable(schema::make_placeholder(inlined, input.size()));
  ensure_writable(backend::fit_xgrammar(inlined));
  ensure_writable(backend::fit_gbnf(inlined));
  ensure_writable(backend::fit_strict_mode(inlined));
}
