#include "compiler/advice/pitfalls.h"

#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.h"
#include "compiler/keys.h"

namespace otium::compiler {

void warn_of_unfilled_binding(Reporter& reporter, const yaml::Node& scalar) {
  static const re2::RE2 foreign_binding(
      R"((?:^|[^${])(\{\{? *|\$)((?:input|nodes|assets|each)(?:\.[\w-]+)+))");
  re2::StringPiece opening;
  std::string path;
  if (re2::RE2::PartialMatch(scalar.text, foreign_binding, &opening, &path)) {
    reporter.warn({scalar, opening.data() - scalar.text.data()}, "unfilled_binding",
                  fmt::format("this is sent as it is typed; to fill it in, write ${{{}}}", excerpt(path)));
  }
  if (yaml::is_cut_at_hash(reporter.source(), scalar)) {
    reporter.warn(scalar, "unfilled_binding",
                  "YAML reads the rest of this line from # on as a comment; put the text in quotes");
  }
}

void warn_of_stray_field(Reporter& reporter, const yaml::Node& key) {
  // Short names are left out, since servers add their own that are a letter apart, as top_k is from top_p.
  static const std::vector<std::string> common_fields{
      "max_tokens",      "min_tokens",       "max_completion_tokens", "temperature",
      "response_format", "presence_penalty", "frequency_penalty",     "reasoning_effort"};
  const auto meant = near_miss(key.text, common_fields);
  const bool is_of_step = std::ranges::contains(keys::step, key.text);
  if (!is_of_step && (!meant || meant == key.text)) return;
  reporter.warn(key, "stray_body_field",
                fmt::format("{} is sent to the model server as it is; {}", in_quotes(key.text),
                            is_of_step ? "to apply it to the step, line it up with 'body'"
                                       : "did you mean " + in_quotes(*meant) + "?"));
}

void warn_of_keywords_beside_ref(Reporter& reporter, const yaml::Node& schema, bool is_old_draft) {
  constexpr auto harmless =
      keys::list("$ref", "$schema", "$id", "$comment", "$defs", "definitions", "title", "description",
                 "default", "examples", "readOnly", "writeOnly", "deprecated");
  if (const yaml::Node* dialect = schema.find("$schema")) is_old_draft = dialect->text.contains("/draft-0");
  const bool has_reference = schema.find("$ref") && schema.find("$ref")->is_scalar();
  for (const auto& [key, value] : schema.entries) {
    if (is_old_draft && has_reference && !std::ranges::contains(harmless, key.text)) {
      reporter.warn(
          key, "keyword_beside_ref",
          fmt::format(
              "draft 7 ignores {} beside $ref, and Otium applies it; remove it, or put both under allOf",
              in_quotes(key.text)));
    }
    warn_of_keywords_beside_ref(reporter, value, is_old_draft);
  }
  for (const yaml::Node& element : schema.elements)
    warn_of_keywords_beside_ref(reporter, element, is_old_draft);
}

void warn_of_unused_choices(Reporter& reporter, const yaml::Node& n) {
  if (n.to_json().integer() <= 1) return;
  reporter.warn(n, "unused_choices",
                fmt::format("all {0} answers are charged and only the first is kept; remove 'n', and write "
                            "samples: {0} beside 'body'",
                            n.text));
}

void warn_of_equal_samples(Reporter& reporter, const yaml::Node& body) {
  const yaml::Node* temperature = body.find("temperature");
  const yaml::Node* seed = body.find("seed");
  if (temperature && temperature->to_json().real() == 0) {
    reporter.warn(*temperature, "equal_samples", "at temperature 0 the samples will be alike; raise it");
  } else if (seed && seed->type() == Json::Type::number) {
    reporter.warn(*seed, "equal_samples",
                  R"(with one seed the samples will be alike; remove it, or write seed: "${each.index}")");
  }
}

}  // namespace otium::compiler
