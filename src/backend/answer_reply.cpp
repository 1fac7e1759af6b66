#include "backend/answer_reply.h"

#include <algorithm>
#include <utility>

#include "backend/embeddings.h"
#include "backend/error_reply.h"
#include "base/text.h"
#include "plan/thinking.h"

namespace otium::backend {
namespace {

using Ending = core::Answer::Ending;

// A count of tokens is believed up to one for each byte, and this many more for what the bytes do not show:
// images and files given by address, and hidden reasoning.
constexpr std::int64_t most_unseen_input_tokens = 1'000'000;
constexpr std::int64_t most_unseen_output_tokens = 250'000;  // for each choice

// What a reply holds, before it is billed.
struct Content {
  Ending ending = Ending::complete;
  std::string text;
  std::size_t generated_bytes = 0;  // stands in for a count of tokens that is missing
  bool has_reasoning = false;       // beside its text
  std::string filter;
};

std::string join_text_parts(const Json& content) {
  std::string text(content.text());
  for (const Json& part : content.elements()) text += part["text"].text();
  return text;
}

// Servers have their own words for why an answer ended, and some add a cause after a colon.
bool finished_by(const Json& choice, std::initializer_list<std::string_view> reasons) {
  const std::string_view finish = choice["finish_reason"].text();
  return finish != "stop" && std::ranges::contains(reasons, to_lower(finish.substr(0, finish.find(':'))));
}

bool was_aborted(const Json& choice) {
  return finished_by(choice, {"abort", "error", "insufficient_system_resource", "network_error"});
}

bool was_cut_off(const Json& choice) {
  return finished_by(choice, {"length", "model_length", "max_tokens", "model_context_window_exceeded"});
}

bool was_filtered(const Json& choice) {
  return finished_by(
      choice, {"content_filter", "refusal", "safety", "recitation", "blocklist", "prohibited_content", "spii",
               "sensitive", "guardrail_intervened", "content_filtered"});
}

// Some servers send no finish reason.
bool has_complete_finish_reason(const Json& choice) {
  const std::string_view reason = choice["finish_reason"].text();
  return reason.empty() || reason == "stop" ||
         finished_by(choice, {"stop", "stop_sequence", "eos", "eos_token", "end_turn", "complete",
                              "completed", "tool_calls", "tool_call", "tool_use", "function_call"});
}

bool has_reasoning(const Json& message) {
  const auto is_thought = [](const Json& part) { return part["type"].text() == "thinking"; };
  return !message["reasoning"].text().empty() || !message["reasoning_content"].text().empty() ||
         std::ranges::any_of(message["content"].elements(), is_thought);
}

std::size_t generated_bytes_of(const Json& choice) {
  const Json& message = choice["message"];
  std::size_t bytes =
      choice["text"].text().size() + message["content"].text().size() + message["refusal"].text().size() +
      std::max(message["reasoning"].text().size(), message["reasoning_content"].text().size());
  for (const Json& part : message["content"].elements()) bytes += part["text"].text().size();
  for (const Json& call : message["tool_calls"].elements())
    bytes += call["function"]["arguments"].text().size();
  return bytes;
}

std::optional<Content> read_choices(const Json& body, bool is_chat) {
  const auto& choices = body["choices"].elements();
  if (choices.empty() || std::ranges::any_of(choices, was_aborted)) return std::nullopt;
  const Json& first = choices.front();
  const Json& message = first["message"];
  const bool has_text = is_chat ? message.is_object() : first["text"].is_string();
  if (!has_text && has_complete_finish_reason(first)) return std::nullopt;

  Content content{.text = join_text_parts(is_chat ? message["content"] : first["text"]),
                  .has_reasoning = has_reasoning(message)};
  for (const Json& choice : choices) content.generated_bytes += generated_bytes_of(choice);
  if (was_filtered(first)) content.filter = excerpt(first["finish_reason"].text(), 80);
  if (const auto refusal = message["refusal"].text(); !refusal.empty() || !content.filter.empty()) {
    content.ending = Ending::refused;
    if (!refusal.empty()) content.text = refusal;
  } else if (was_cut_off(first)) {
    content.ending = Ending::truncated;
  } else if (!has_complete_finish_reason(first)) {
    content.ending = Ending::unfinished;
    content.filter = excerpt(first["finish_reason"].text(), 80);
  } else if (is_chat && (trim(content.text).empty() || plan::is_only_thinking(content.text))) {
    content.ending = Ending::empty;
  }
  return content;
}

Ending ending_of(const Content& content, const core::Usage& usage) {
  if (content.ending != Ending::truncated) return content.ending;
  // Some servers neither return reasoning nor count it separately.
  const bool has_hidden_output = content.generated_bytes == 0 && usage.output_tokens > 0;
  const bool has_thought = content.has_reasoning || usage.reasoning_tokens > 0 || has_hidden_output;
  const bool only_thought = trim(content.text).empty() ? has_thought : plan::is_only_thinking(content.text);
  return only_thought ? Ending::truncated_in_thought : Ending::truncated;
}

// A gateway that has already sent its 200 puts the error in the body, with the status that it stands for.
std::optional<http::Reply> find_error_within(const Json& body) {
  const Json& choice = body["choices"].at(0);
  const Json& error = choice.is_null() ? body["error"] : choice["error"];
  const Json& code = error["code"];
  const auto status = code.is_number() ? code.integer() : parse_integer(code.text());
  if (status < 400 || status > 599) return std::nullopt;
  return http::Reply{.status = static_cast<int>(*status), .body = Json::object({{"error", error}}).dump()};
}

std::optional<Content> read_response_object(const Json& body) {
  const auto status = body["status"].text();
  const bool has_ended = status.empty() || status == "completed" || status == "incomplete";
  if (!body["output"].is_array() || !has_ended) return std::nullopt;
  Content content{.ending = status == "incomplete" ? Ending::truncated : Ending::complete};
  for (const Json& item : body["output"].elements()) {
    if (item["type"].text() == "message") content.text += join_text_parts(item["content"]);
  }
  content.generated_bytes = content.text.size();
  return content;
}

std::optional<Content> read_content(const Json& body, plan::Endpoint endpoint) {
  using enum plan::Endpoint;
  if (endpoint == responses) return read_response_object(body);
  if (endpoint != embeddings) return read_choices(body, endpoint == chat);
  if (body["data"].at(0)["embedding"].is_null()) return std::nullopt;
  return Content{};
}

// The first of `places` that holds a count from 0 to `most`.
std::optional<std::int64_t> token_count(std::initializer_list<const Json*> places, std::int64_t most) {
  for (const Json* place : places) {
    const auto count = place->is_number() ? parse_integer(place->digits()) : std::nullopt;
    if (count && *count >= 0 && *count <= most) return count;
  }
  return std::nullopt;
}

core::Usage read_usage(const Json& body, std::size_t request_bytes, std::size_t generated_bytes) {
  const Json& usage = body["usage"];
  const auto choices = std::max<std::int64_t>(std::ssize(body["choices"].elements()), 1);
  const auto most_input = static_cast<std::int64_t>(request_bytes) + most_unseen_input_tokens;
  const auto most_output = static_cast<std::int64_t>(generated_bytes) + choices * most_unseen_output_tokens;
  const auto input = token_count({&usage["prompt_tokens"], &usage["input_tokens"]}, most_input).value_or(0);
  const auto output =
      token_count({&usage["completion_tokens"], &usage["output_tokens"]}, most_output).value_or(0);
  const Json& input_details =
      usage[usage.find("prompt_tokens") ? "prompt_tokens_details" : "input_tokens_details"];
  const Json& output_details =
      usage[usage.find("completion_tokens") ? "completion_tokens_details" : "output_tokens_details"];
  const auto reported_cached = token_count(
      {&input_details["cached_tokens"], &usage["prompt_cache_hit_tokens"], &body["timings"]["cache_n"]},
      most_input);
  const auto cached = std::min(reported_cached.value_or(0), input);
  const auto written = token_count({&input_details["cache_write_tokens"]}, most_input).value_or(0);

  // Gemini and xAI bill reasoning as output, but count it only in the total.
  const auto total = token_count({&usage["total_tokens"]}, input + most_output).value_or(0);
  const auto hidden = input > 0 ? std::max<std::int64_t>(total - input - output, 0) : 0;
  const auto all_output = output + hidden;
  const auto reasoning = token_count({&output_details["reasoning_tokens"]}, all_output).value_or(0);

  // Some proxies fill in zeros for what they do not know.
  return {.input_tokens = input > 0 ? input : estimate_tokens(request_bytes),
          .cached_tokens = cached,
          .output_tokens = all_output > 0 ? all_output : estimate_tokens(generated_bytes),
          .estimated = input == 0 || (all_output == 0 && generated_bytes > 0),
          .cache_write_tokens = std::min(written, input - cached),
          .reasoning_tokens = std::max(reasoning, output > 0 || generated_bytes == 0 ? hidden : 0)};
}

bool holds_line_end(std::string_view text) {
  const auto holds = [&](std::string_view end) { return text.contains(end); };
  return holds("\n") || holds("\r") || holds("\u0085") || holds("\u2028") || holds("\u2029");
}

// Gemini names the tier in a header.
bool was_served_by_flex(const Json& body, const http::Headers& headers) {
  if (const Json& tier = body["service_tier"]; tier.is_string()) return tier.text() == "flex";
  return std::ranges::any_of(headers, [](const auto& header) {
    return header.first.ends_with("service-tier") && to_lower(header.second) == "flex";
  });
}

}  // namespace

CallResult read_answer_reply(const Target& target, http::Reply reply, std::size_t request_bytes) {
  constexpr auto kind = CallFailure::Kind::unexplained;
  const bool has_vectors = target.endpoint == plan::Endpoint::embeddings;
  const auto body = has_vectors ? parse_without_vectors(reply.body) : parse_json(reply.body);
  if (!body && body.error().kind == JsonError::Kind::too_many_values)
    return core::Refusal{.detail = "the reply is too large: " + body.error().message};
  if (!body) return failure_of(target.server, kind, "replied with something that is not JSON");
  if (const auto error = find_error_within(*body)) return read_error_reply(target, *error, request_bytes);
  auto content = read_content(*body, target.endpoint);
  if (!content) return failure_of(target.server, kind, "replied without a finished answer");

  if (holds_line_end(reply.body))
    reply.body = has_vectors ? on_one_line(std::move(reply.body)) : body->dump();
  const auto model = (*body)["model"].text();
  const core::Usage usage = read_usage(*body, request_bytes, content->generated_bytes);
  return core::Answer{.ending = ending_of(*content, usage),
                      .text = std::move(content->text),
                      .response = std::move(reply.body),
                      .model = std::string(model.empty() ? target.model : model),
                      .names_model = !model.empty(),
                      .usage = usage,
                      .tariff = {.is_flex = was_served_by_flex(*body, reply.rate_headers)},
                      .filter = std::move(content->filter)};
}

}  // namespace otium::backend
