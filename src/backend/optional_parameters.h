#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/json.h"
#include "core/answer.h"

// Request parameters that some models reject, and without which a request still has a valid answer. No list
// of such models stays correct, so a parameter is sent until a model's error names it as unsupported.
namespace otium::backend {

enum class OptionalParameter : std::uint8_t {
  temperature,
  top_p,
  frequency_penalty,
  presence_penalty,
  seed,
  n,
  stop,
  logprobs,
  reasoning_effort,

  // These are not erased from a body. A dialect reads them from `Target::omitted_parameters`.
  max_tokens,         // Replaced by `max_completion_tokens`.
  disabled_thinking,  // Anthropic's form of `reasoning_effort: none`.
  cache_breakpoints,  // OpenAI's `prompt_cache_options` and `prompt_cache_breakpoint`.
};
inline constexpr std::size_t optional_parameter_count = 12;

// A set of OptionalParameter, indexed by `to_index`.
using ParameterSet = std::bitset<optional_parameter_count>;

constexpr std::size_t to_index(OptionalParameter parameter) { return static_cast<std::size_t>(parameter); }

// Returns the parameter's field name in a request.
std::string_view get_field_name(OptionalParameter parameter);

// Returns the parameters that a call with this body may contain, including those that a dialect adds.
ParameterSet find_optional_parameters(const Json& body);

void erase_parameters(Json& body, ParameterSet parameters);

// Returns the parameters that `refusal` names as unsupported by the model. A value that is out of range is
// the request's error, and is not returned.
ParameterSet find_unsupported_parameters(const core::Refusal& refusal);

// Emulates `stop` for a call that omitted it: truncates `answer.text` at the first stop sequence after any
// leading reasoning block. `stop` is a string, an array of strings or null.
void truncate_at_stop_sequence(core::Answer& answer, const Json& stop);

}  // namespace otium::backend
