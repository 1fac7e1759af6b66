#include "backend/dialects/ollama_reply.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "backend/batches/provider_client.h"
#include "base/crypto.h"

namespace otium::backend {
namespace {

std::int64_t read_token_count(const Json& count) {
  constexpr std::int64_t max_summable_count = std::int64_t{1} << 60;
  return std::clamp<std::int64_t>(count.integer().value_or(0), 0, max_summable_count);
}

Json to_openai_tool_calls(const Json& calls) {
  Json translated;
  for (const Json& call : calls.elements()) {
    const Json& function = call["function"];
    const Json id =
        call["id"].is_string() ? call["id"] : fmt::format("call_{}", translated.elements().size());
    translated.push_back(Json::object(
        {{"id", id},
         {"type", "function"},
         {"function",
          Json::object({{"name", function["name"]}, {"arguments", function["arguments"].dump()}})}}));
  }
  return translated;
}

Json to_openai_choice(const Json& response) {
  const Json& native_message = response["message"];
  Json message = Json::object({{"role", "assistant"}, {"content", native_message["content"].text()}});
  if (!native_message["thinking"].text().empty()) message.set("reasoning", native_message["thinking"]);
  std::string_view finish_reason = response["done_reason"].text();
  if (finish_reason.empty()) finish_reason = "stop";
  if (Json tool_calls = to_openai_tool_calls(native_message["tool_calls"]); !tool_calls.is_null()) {
    message.set("tool_calls", std::move(tool_calls));
    if (finish_reason == "stop") finish_reason = "tool_calls";
  }
  Json choice = Json::object({{"index", 0}, {"message", message}, {"finish_reason", finish_reason}});
  if (response["logprobs"].is_array())
    choice.set("logprobs", Json::object({{"content", response["logprobs"]}}));
  return choice;
}

std::optional<std::string> translate_chat_response(std::string_view body) {
  const Json response = parse_json(body).value_or(Json());
  if (!response["message"].is_object() || !response["done"].is_true()) return std::nullopt;
  const std::int64_t input_tokens = read_token_count(response["prompt_eval_count"]);
  const std::int64_t output_tokens = read_token_count(response["eval_count"]);
  const std::int64_t cached_tokens = read_token_count(response["prompt_eval_cached_count"]);
  const Json usage =
      Json::object({{"prompt_tokens", input_tokens},
                    {"completion_tokens", output_tokens},
                    {"total_tokens", input_tokens + output_tokens},
                    {"prompt_tokens_details", Json::object({{"cached_tokens", cached_tokens}})}});
  const Instant created_at = read_time(response["created_at"]).value_or(Instant());
  return Json::object({{"id", fmt::format("chatcmpl-{:016x}", stable_hash(body))},
                       {"object", "chat.completion"},
                       {"created", created_at.time_since_epoch() / 1s},
                       {"model", response["model"].text()},
                       {"choices", Json::array({to_openai_choice(response)})},
                       {"usage", usage}})
      .dump();
}

// Returns a JSON string with the vector's 32-bit floats, or nullopt unless `vector` is an array of numbers.
std::optional<std::string> encode_vector_as_base64(std::string_view vector) {
  const Json numbers = parse_json(vector).value_or(Json());
  if (!numbers.is_array() || !std::ranges::all_of(numbers.elements(), &Json::is_number)) return std::nullopt;
  std::vector<float> floats;
  for (const Json& number : numbers.elements())
    floats.push_back(static_cast<float>(number.real().value_or(0)));
  return Json(to_base64({reinterpret_cast<const char*>(floats.data()), floats.size() * sizeof(float)}))
      .dump();
}

// The vectors are copied as text, since together they may exceed `max_json_values`. `read_answer_reply`
// validates them.
std::optional<std::string> translate_embed_response(std::string_view body, bool encodes_base64) {
  constexpr std::string_view key = R"("embeddings")";
  constexpr std::size_t npos = std::string_view::npos;
  const std::size_t key_index = body.find(key);
  const std::size_t list_index =
      key_index == npos ? npos : body.find_first_not_of(": \t\r\n", key_index + key.size());
  if (list_index == npos || body[list_index] != '[') return std::nullopt;

  std::string translated = R"({"object":"list","data":[)";
  std::size_t offset = list_index;
  for (std::size_t vector_index = 0;; ++vector_index) {
    offset = body.find_first_not_of(", \t\r\n", offset + 1);
    if (offset == npos) return std::nullopt;
    if (body[offset] != '[') break;
    const std::size_t start = std::exchange(offset, body.find(']', offset));
    if (offset == npos) return std::nullopt;
    const std::string_view numbers = body.substr(start, offset + 1 - start);
    const auto vector = encodes_base64 ? encode_vector_as_base64(numbers) : std::string(numbers);
    if (!vector) return std::nullopt;
    translated += fmt::format(R"({}{{"object":"embedding","index":{},"embedding":{}}})",
                              vector_index == 0 ? "" : ",", vector_index, *vector);
  }

  const auto metadata = parse_json(std::string(body.substr(0, list_index + 1)).append(body.substr(offset)));
  if (!metadata) return std::nullopt;
  translated += fmt::format(R"(],"model":{0},"usage":{{"prompt_tokens":{1},"total_tokens":{1}}}}})",
                            Json((*metadata)["model"].text()).dump(),
                            read_token_count((*metadata)["prompt_eval_count"]));
  return translated;
}

}  // namespace

std::optional<std::string> translate_ollama_response(const Target& target, std::string_view body) {
  if (target.endpoint == plan::Endpoint::chat) return translate_chat_response(body);
  if (target.endpoint != plan::Endpoint::embeddings) return std::nullopt;
  return translate_embed_response(body, target.expects_base64_vectors);
}

}  // namespace otium::backend
