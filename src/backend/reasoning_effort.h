#pragma once

#include <string_view>

namespace otium::backend {

// Maps one of OpenAI's reasoning levels to the nearest of `none`, `low`, `medium` and `high`, which most
// other servers accept. An unknown level is returned unchanged, for the server to validate.
constexpr std::string_view to_basic_effort(std::string_view effort) {
  if (effort == "minimal") return "low";
  return effort == "xhigh" || effort == "max" ? "high" : effort;
}

}  // namespace otium::backend
