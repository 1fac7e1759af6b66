#include "plan/request_edits.h"

#include <algorithm>
#include <array>

namespace otium::plan {
namespace {

constexpr std::array<std::string_view, 3> token_limit_names{"max_tokens", "max_completion_tokens",
                                                            "max_output_tokens"};

void remove_field(Json& body, std::string_view field) {
  if (!std::ranges::contains(token_limit_names, field)) return body.erase(field);
  for (const std::string_view name : token_limit_names) body.erase(name);
}

}  // namespace

bool RequestEdits::drops(std::string_view field) const { return std::ranges::contains(drop, field); }

Json RequestEdits::applied_to(Json body) const {
  for (const std::string& field : drop) remove_field(body, field);
  for (const auto& [field, value] : set) {
    remove_field(body, field);
    body.set(field, value);
  }
  return body;
}

}  // namespace otium::plan
