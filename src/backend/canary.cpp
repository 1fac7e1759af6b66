#include "backend/canary.h"

namespace otium::backend {

Json canary_body(plan::Endpoint endpoint) {
  constexpr int fewest_response_tokens = 16;  // OpenAI's Responses API refuses a lower limit
  switch (endpoint) {
    case plan::Endpoint::completions: return Json::object({{"prompt", "ping"}, {"max_tokens", 1}});
    case plan::Endpoint::embeddings: return Json::object({{"input", "ping"}});
    case plan::Endpoint::responses:
      return Json::object({{"input", "ping"}, {"max_output_tokens", fewest_response_tokens}});
    case plan::Endpoint::chat: break;
  }
  const Json message = Json::object({{"role", "user"}, {"content", "ping"}});
  return Json::object({{"messages", Json::array({message})}, {"max_tokens", 1}});
}

}  // namespace otium::backend
