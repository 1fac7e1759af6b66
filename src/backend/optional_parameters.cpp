#include "backend/optional_parameters.h"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/core.h>

#include "backend/error_body.h"
#include "base/text.h"
#include "plan/thinking.h"

namespace otium::backend {
namespace {

struct ParameterNames {
  std::string_view field;
  std::string_view alias;  // Another name that an error may use; empty if there is none.
};

// In the order of OptionalParameter.
constexpr std::array<ParameterNames, optional_parameter_count> parameter_names{{
    {"temperature"},
    {"top_p"},
    {"frequency_penalty"},
    {"presence_penalty"},
    {"seed", "random_seed"},
    {"n"},
    {"stop", "stop_sequences"},
    {"logprobs", "top_logprobs"},
    {"reasoning_effort", "output_config.effort"},
    {"max_tokens"},
    {"thinking", "thinking.type"},
    {"prompt_cache_options", "prompt_cache_breakpoint"},
}};

constexpr std::size_t body_parameter_count = to_index(OptionalParameter::max_tokens);

bool reports_unsupported_parameter(const ErrorBody& error) {
  return error.code == "unsupported_parameter" || error.code == "unsupported_value" ||
         error.code == "unknown_parameter" ||
         error.says({"unsupported", "not support", "n't support", "not yet supported", "unknown name",
                     "unknown parameter", "unrecognized request argument", "is deprecated",
                     "extra inputs are not permitted"});
}

// A name such as `stop` or `n` is also an ordinary word, so it must be delimited like an identifier.
bool names_field(const ErrorBody& error, std::string_view name) {
  if (name.empty()) return false;
  if (!error.param.empty()) return error.param == name || error.param.ends_with(fmt::format(".{}", name));
  if (name.size() > std::string_view("stop").size()) return error.says({name});
  return error.says({fmt::format("'{}'", name), fmt::format("\"{}\"", name), fmt::format("`{}`", name),
                     fmt::format("supplied: {}", name), fmt::format("parameter {} ", name),
                     fmt::format("parameter: {}", name)}) ||
         error.message.starts_with(fmt::format("{} ", name)) ||
         error.message.starts_with(fmt::format("{}:", name));
}

bool names_parameter(const ErrorBody& error, OptionalParameter parameter) {
  const auto& [field, alias] = parameter_names[to_index(parameter)];
  const bool is_named = names_field(error, field) || names_field(error, alias);
  switch (parameter) {
    // Omitting an unsupported level would select the default level, which may cost more.
    case OptionalParameter::reasoning_effort:
      return (is_named || error.says({"the effort parameter", "does not support thinking"})) &&
             error.code != "unsupported_value" &&
             !error.says({"unsupported value", "supported values", "supported levels", "must be one of"});
    case OptionalParameter::max_tokens: return is_named && error.says({"max_completion_tokens"});
    case OptionalParameter::disabled_thinking: return is_named && error.says({"disabled"});
    default: return is_named;
  }
}

}  // namespace

std::string_view get_field_name(OptionalParameter parameter) {
  return parameter_names[to_index(parameter)].field;
}

ParameterSet find_optional_parameters(const Json& body) {
  ParameterSet parameters;
  parameters.set();
  for (std::size_t index = 0; index < body_parameter_count; ++index)
    parameters[index] = body.find(parameter_names[index].field) != nullptr;
  return parameters;
}

void erase_parameters(Json& body, ParameterSet parameters) {
  for (std::size_t index = 0; index < body_parameter_count; ++index) {
    if (parameters[index]) body.erase(parameter_names[index].field);
  }
  if (parameters[to_index(OptionalParameter::logprobs)]) body.erase("top_logprobs");
}

ParameterSet find_unsupported_parameters(const core::Refusal& refusal) {
  ParameterSet parameters;
  if (refusal.reason != Reason::backend_refused) return parameters;
  const ErrorBody error(refusal.http_status, refusal.response);
  if (error.is_invalid_request() && reports_unsupported_parameter(error)) {
    for (std::size_t index = 0; index < parameters.size(); ++index)
      parameters[index] = names_parameter(error, static_cast<OptionalParameter>(index));
    // An error about another parameter may name the reasoning effort as its condition.
    if (parameters.count() > 1) parameters.reset(to_index(OptionalParameter::reasoning_effort));
  }
  // Servers also reject logprobs for their count, or for another parameter of the request.
  if (to_lower(refusal.detail).contains("logprobs")) parameters.set(to_index(OptionalParameter::logprobs));
  return parameters;
}

void truncate_at_stop_sequence(core::Answer& answer, const Json& stop) {
  using enum core::Answer::Ending;
  if (stop.is_null() || (answer.ending != complete && answer.ending != truncated)) return;
  const std::size_t answer_start = answer.text.size() - plan::without_thinking(answer.text).size();
  std::size_t stop_index = std::string::npos;
  for (const Json& sequence : stop.is_array() ? stop.elements() : Json::Array{stop}) {
    if (!sequence.text().empty())
      stop_index = std::min(stop_index, answer.text.find(sequence.text(), answer_start));
  }
  if (stop_index == std::string::npos) return;
  answer.text.resize(stop_index);
  answer.ending = trim(std::string_view(answer.text).substr(answer_start)).empty() ? empty : complete;
}

}  // namespace otium::backend
