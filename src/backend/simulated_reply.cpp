#include "backend/simulated_reply.h"

#include <algorithm>
#include <utility>

#include "backend/dialect.h"
#include "base/crypto.h"
#include "plan/logic.h"
#include "schema/placeholder.h"

namespace otium::backend {
namespace {

std::string simulated_text(const Json& format, std::uint64_t seed) {
  const Json& schema = format.find("schema") != nullptr ? format["schema"] : format["json_schema"]["schema"];
  if (schema.is_object()) return schema::make_placeholder(schema, seed).dump();
  if (format["type"].text() == "json_object") return R"({"simulated":true})";
  return "This is a simulated answer: no model was asked.";
}

// A request does not tell which words a `one_of` validator will accept.
std::optional<std::string> listed_text(const plan::Step* step, std::uint64_t seed) {
  const auto* rule = step && step->logic ? step->logic->find_validator<plan::IsOneOf>() : nullptr;
  if (!rule) return std::nullopt;
  return rule->values[seed % rule->values.size()].first;
}

Json simulated_choice(const std::string& text, std::int64_t prompt_tokens, bool is_chat) {
  auto choice = Json::object({{"index", 0}, {"finish_reason", "stop"}, {"logprobs", nullptr}});
  if (is_chat) {
    choice.set("message", Json::object({{"role", "assistant"}, {"content", text}}));
  } else {
    choice.set("text", text);
  }
  const auto tokens = estimate_tokens(text.size());
  return Json::object({{"object", is_chat ? "chat.completion" : "text_completion"},
                       {"choices", Json::array({choice})},
                       {"usage", Json::object({{"prompt_tokens", prompt_tokens},
                                               {"completion_tokens", tokens},
                                               {"total_tokens", prompt_tokens + tokens}})}});
}

Json simulated_response(const Json& request, std::uint64_t seed, std::int64_t prompt_tokens) {
  const auto text = simulated_text(request["text"]["format"], seed);
  const auto part = Json::object({{"type", "output_text"}, {"text", text}, {"annotations", Json::array()}});
  const auto message = Json::object({{"type", "message"},
                                     {"id", simulated_name},
                                     {"status", "completed"},
                                     {"role", "assistant"},
                                     {"content", Json::array({part})}});
  const auto tokens = estimate_tokens(text.size());
  return Json::object({{"object", "response"},
                       {"status", "completed"},
                       {"output", Json::array({message})},
                       {"usage", Json::object({{"input_tokens", prompt_tokens},
                                               {"output_tokens", tokens},
                                               {"total_tokens", prompt_tokens + tokens}})}});
}

Json simulated_embeddings(const Json& request, std::int64_t prompt_tokens) {
  const Json& input = request["input"];
  const bool is_list = input.is_array() && !input.at(0).is_number();  // numbers are the tokens of one input
  const auto count = std::clamp<std::size_t>(is_list ? input.elements().size() : 1, 1, 2048);
  Json data;
  for (std::size_t index = 0; index < count; ++index) {
    data.push_back(
        Json::object({{"object", "embedding"}, {"index", index}, {"embedding", Json::array({1, 0, 0, 0})}}));
  }
  return Json::object(
      {{"object", "list"},
       {"data", std::move(data)},
       {"usage", Json::object({{"prompt_tokens", prompt_tokens}, {"total_tokens", prompt_tokens}})}});
}

}  // namespace

http::Reply simulate(const http::Call& call, const plan::Step* step) {
  if (call.method == "GET") return {.status = 200, .body = R"({"object":"list","data":[]})"};

  const Json request = parse_json(call.body).value_or(Json());
  const auto seed = stable_hash(call.body);
  const auto prompt_tokens = estimate_tokens(call.body.size());
  Json body;
  if (call.url.ends_with("/embeddings")) {
    body = simulated_embeddings(request, prompt_tokens);
  } else if (call.url.ends_with("/responses")) {
    body = simulated_response(request, seed, prompt_tokens);
  } else {
    const auto text = listed_text(step, seed).value_or(simulated_text(request["response_format"], seed));
    body = simulated_choice(text, prompt_tokens, call.url.ends_with("/chat/completions"));
  }
  body.set("id", simulated_name).set("created", 0).set("model", simulated_name);
  return {.status = 200, .body = body.dump()};
}

}  // namespace otium::backend
