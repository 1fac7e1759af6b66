#pragma once

#include <cstdint>
#include <optional>

#include "base/json.h"
#include "plan/endpoint.h"

// Upper bounds on the tokens that a provider can bill for a request. estimate/tokens.h has the typical
// counts.
namespace otium::estimate {

struct RequestBound {
  std::int64_t prompt_tokens = 0;
  std::int64_t choice_count = 0;                    // Outputs that it asks for; 0 for embeddings.
  std::optional<std::int64_t> stated_output_limit;  // For each choice.
  std::int64_t thinking_budget = 0;                 // The output limit must exceed this.

  bool lacks_output_limit() const { return choice_count > 0 && !stated_output_limit; }
  std::int64_t get_max_output_tokens(std::int64_t added_output_limit) const {
    return choice_count * stated_output_limit.value_or(added_output_limit);
  }
};

// `body` is in OpenAI's form. `schema` is the response schema that a dialect will add to it, or null.
RequestBound compute_request_bound(plan::Endpoint endpoint, const Json& body, const Json* schema);

// Sets the output limit of `body` to `token_count`, unless it states one or generates no text.
void add_output_limit(plan::Endpoint endpoint, Json& body, std::int64_t token_count);

}  // namespace otium::estimate
