#include "replies.h"

#include <algorithm>
#include <optional>
#include <string>

#include "ailments.h"

namespace otium::simulation {
namespace {

Json plausible_answer(Dice& dice) {
  Json parts = Json::array();
  for (std::int64_t count = dice.between(0, 3); count > 0; --count) parts.push_back(dice.between(1, 9));
  return Json::object(
      {{"topic", dice.pick<const char*>({"billing", "delivery", "unlisted"})}, {"parts", parts}});
}

struct Tokens {
  std::int64_t input = 0;
  std::int64_t output = 0;
  bool is_truncated = false;
};

std::int64_t count_text_bytes(const Json& value) {
  std::int64_t bytes = std::ssize(value.text());
  for (const Json& element : value.elements()) bytes += count_text_bytes(element);
  for (const auto& [key, member] : value.members()) bytes += count_text_bytes(member);
  return bytes;
}

// A backend that honours limits may still take a token for each byte, and write until its output limit.
Tokens draw_tokens(const http::Call& call, const Surroundings& world) {
  Dice& dice = world.dice;
  if (!world.honours_limits) return {dice.between(1, 400), dice.between(1, 41)};
  const Json request = parse_json(call.body).value_or(Json());
  const std::int64_t prompt_bytes =
      count_text_bytes(request["messages"]) + count_text_bytes(request["input"]);
  const std::int64_t length = dice.between(1, world.stormy && dice.one_in(6) ? 2000 : 10);
  const std::int64_t limit =
      request["max_tokens"].integer().value_or(request["max_completion_tokens"].integer().value_or(length));
  return {dice.between(1, prompt_bytes + 1), std::min(length, limit), length > limit};
}

std::string completion(const std::string& content, const Tokens& tokens) {
  const Json choice = Json::object({{"message", Json::object({{"content", content}})},
                                    {"finish_reason", tokens.is_truncated ? "length" : "stop"}});
  const Json usage = Json::object({{"prompt_tokens", tokens.input}, {"completion_tokens", tokens.output}});
  return Json::object({{"choices", Json::array({choice})}, {"usage", usage}}).dump();
}

std::string anthropic_message(const std::string& content, const Tokens& tokens) {
  const Json block = Json::object({{"type", "text"}, {"text", content}});
  const Json usage = Json::object({{"input_tokens", tokens.input}, {"output_tokens", tokens.output}});
  return Json::object({{"type", "message"},
                       {"content", Json::array({block})},
                       {"stop_reason", tokens.is_truncated ? "max_tokens" : "end_turn"},
                       {"usage", usage}})
      .dump();
}

std::string vectors(const http::Call& call, std::int64_t tokens) {
  const Json request = parse_json(call.body).value_or(Json());
  Json::Array data;
  for (std::size_t text = 0; text < std::max<std::size_t>(request["input"].elements().size(), 1); ++text)
    data.push_back(Json::object(
        {{"index", text}, {"embedding", Json::array({1, request["input"].at(text).text().size()})}}));
  return Json::object({{"data", std::move(data)}, {"usage", Json::object({{"prompt_tokens", tokens}})}})
      .dump();
}

// To the questions of the workflow `triage`.
std::optional<std::string> learnable_answer(const http::Call& call, Dice& dice) {
  constexpr std::string_view question = "Size of ";
  const std::size_t at = call.body.find(question);
  if (at == std::string::npos) return std::nullopt;
  if (dice.one_in(20)) return "Sure!";
  return call.body.at(at + question.size()) > '3' ? "large" : "small";
}

}  // namespace

http::Reply answer_to(const http::Call& call, const Surroundings& world) {
  Dice& dice = world.dice;
  for (const Ailment& ailment : ailments) {
    if (world.sick && call.body.contains(ailment.word)) {
      return {.status = ailment.status, .retry_after = ailment.retry_after};
    }
  }
  if (call.guarded) return {.status = 200, .body = R"({"found":true})"};
  // So that a `reduce` has calls to halve.
  if (call.body.contains("Merge ") && dice.one_in(8))
    return {.status = 400,
            .body = R"({"error":{"code":"context_length_exceeded","message":"prompt is too long"}})"};
  const Tokens tokens = draw_tokens(call, world);
  const auto write = call.url.ends_with("/messages") ? anthropic_message : completion;
  if (call.url.ends_with("/embeddings")) {
    const bool has_vectors = world.config.pools.front().dialect->name() != "anthropic";
    return has_vectors ? http::Reply{.status = 200, .body = vectors(call, tokens.input)}
                       : http::Reply{.status = 400};
  }
  if (const auto answer = learnable_answer(call, dice))
    return {.status = 200, .body = write(*answer, tokens)};
  return {.status = 200, .body = write(dice.one_in(5) ? "Sure!" : plausible_answer(dice).dump(), tokens)};
}

// Input costs 1,000 a token, and output 2,000.
Money compute_bill(const http::Reply& reply) {
  const Json usage = parse_json(reply.body).value_or(Json())["usage"];
  const auto count = [&](std::string_view field) { return usage[field].integer().value_or(0); };
  return {1000 * (count("prompt_tokens") + count("input_tokens")) +
          2000 * (count("completion_tokens") + count("output_tokens"))};
}

}  // namespace otium::simulation
