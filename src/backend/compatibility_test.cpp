#include <gmock/gmock.h>

#include "backend/dialects/table.h"
#include "backend/optional_parameters.h"
#include "backend/schema_forms.h"
#include "plan/thinking.h"

// What differs between current models and providers: parameters, reasoning, finish reasons, tiers and caches.
namespace otium::backend {
namespace {

class CompatibilityTest : public testing::Test {
 protected:
  using Ending = core::Answer::Ending;
  using Kind = CallFailure::Kind;

  static Json parse(std::string_view text) { return parse_json(text).value(); }

  static Json make_chat(const Json& content) {
    return Json::object(
        {{"messages", Json::array({Json::object({{"role", "user"}, {"content", content}})})}});
  }

  Json make_request_body(const Dialect& dialect, const Json& body, const Json* schema = nullptr) const {
    return parse(dialect.make_call(target, body, schema).body);
  }

  template <class Result>
  Result read_reply(const Dialect& dialect, int status, std::string body, http::Headers headers = {}) const {
    return std::get<Result>(dialect.read_reply(
        target, {.status = status, .body = std::move(body), .rate_headers = std::move(headers)}, 400));
  }

  core::Answer read_choice(const Json& text, const Json& finish_reason) const {
    const Json choice =
        Json::object({{"message", Json::object({{"content", text}})}, {"finish_reason", finish_reason}});
    return read_reply<core::Answer>(generic_dialect(), 200,
                                    Json::object({{"choices", Json::array({choice})}}).dump());
  }

  core::Refusal read_error(std::string_view message, const Json& param = {}, const Json& code = {}) const {
    const Json error = Json::object({{"message", message}, {"param", param}, {"code", code}});
    return read_reply<core::Refusal>(generic_dialect(), 400, Json::object({{"error", error}}).dump());
  }

  static std::string list_unsupported_fields(const core::Refusal& refusal) {
    const ParameterSet parameters = find_unsupported_parameters(refusal);
    std::string names;
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      if (parameters[index])
        names.append(names.empty() ? "" : " ").append(get_field_name(static_cast<OptionalParameter>(index)));
    }
    return names;
  }

  Target target{.server = {.url = "http://127.0.0.1:8000/v1", .timeout = 10min}, .model = "model"};
};

TEST_F(CompatibilityTest, FindsUnsupportedParameterByItsParamField) {
  EXPECT_EQ(list_unsupported_fields(read_error("No.", "temperature", "unsupported_value")), "temperature");
  EXPECT_EQ(list_unsupported_fields(read_error("No.", "n", "unsupported_parameter")), "n");
  EXPECT_EQ(list_unsupported_fields(
                read_error("No.", "messages[0].content[0].prompt_cache_breakpoint", "unknown_parameter")),
            "prompt_cache_options");
  EXPECT_EQ(list_unsupported_fields(read_error("Too high.", "temperature", "decimal_above_max_value")), "");
  EXPECT_EQ(list_unsupported_fields(read_error("Unsupported value: 'stop'", "messages[0].role")), "");
}

TEST_F(CompatibilityTest, FindsUnsupportedParameterByItsMessage) {
  for (const auto& [message, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Unknown name \"frequency_penalty\": Cannot find field.\nUnknown name \"seed\": Cannot find "
            "field.",
            "frequency_penalty seed"},
           {"`top_p` is deprecated for this model.", "top_p"},
           {"Argument not supported on this model, parameter: stop", "stop"},
           {"stop_sequences: Extra inputs are not permitted", "stop"},
           {"'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
            "max_tokens"},
           {"Unrecognized request argument supplied: reasoning_effort", "reasoning_effort"},
           {"This model does not support the effort parameter.", "reasoning_effort"},
           {"\"smol\" does not support thinking", "reasoning_effort"},
           {"\"thinking.type.disabled\" is not supported for this model.", "thinking"},
           {"temperature is not supported unless reasoning_effort is none", "temperature"},
           {"temperature must be non-negative", ""},
           {"Images are not supported, so stop sending them in a message", ""},
           {"max_tokens of 9999999 is not supported", ""},
           {"Unsupported value: 'reasoning_effort' does not support 'none'. Supported values are: 'low'.",
            ""},
           {"Unsupported service_tier: flex", ""}}) {
    EXPECT_EQ(list_unsupported_fields(read_error(message)), expected) << message;
  }
}

TEST_F(CompatibilityTest, TruncatesAtTheEarliestStopSequenceAfterReasoning) {
  const auto truncate_answer = [&](std::string_view text, std::string_view finish_reason) {
    core::Answer answer = read_choice(text, finish_reason);
    truncate_at_stop_sequence(answer, Json::array({"END", "", "\n"}));
    return std::pair(answer.text, answer.ending);
  };
  using testing::Pair;
  EXPECT_THAT(truncate_answer("a\nb END", "stop"), Pair("a", Ending::complete));
  EXPECT_THAT(truncate_answer("aEND and th", "length"), Pair("a", Ending::complete));
  EXPECT_THAT(truncate_answer("and th", "length"), Pair("and th", Ending::truncated));
  EXPECT_THAT(truncate_answer("<think>END</think>\naEND", "stop"),
              Pair("<think>END</think>\na", Ending::complete));
  EXPECT_THAT(truncate_answer("END a", "stop"), Pair("", Ending::empty));
}

TEST_F(CompatibilityTest, AcceptsOnlyKnownCompleteFinishReasons) {
  for (const Json& reason : Json::Array{nullptr, "", "stop", "STOP", "eos", "eos_token", "end_turn",
                                        "stop_sequence", "tool_calls", "function_call"})
    EXPECT_EQ(read_choice("text", reason).ending, Ending::complete) << reason.dump();
  for (const char* reason : {"repetition", "other", "function_call_filter: MALFORMED_FUNCTION_CALL"}) {
    EXPECT_EQ(read_choice("half", reason).ending, Ending::unfinished);
    EXPECT_EQ(read_choice("half", reason).filter, reason);
  }
  EXPECT_EQ(read_choice("Sorry.", "guardrail_intervened").ending, Ending::refused);
}

TEST_F(CompatibilityTest, RemovesOnlyALeadingReasoningBlock) {
  EXPECT_EQ(plan::without_thinking(" <reasoning>Hm.\n</think></reasoning>\n\nfee"), "fee");
  EXPECT_EQ(plan::without_thinking("fee <reasoning>a</reasoning>"), "fee <reasoning>a</reasoning>");
  EXPECT_EQ(read_choice("<reasoning>Hm", "length").ending, Ending::truncated_in_thought);
  EXPECT_EQ(read_choice("<reasoning>Hm</reasoning>", "stop").ending, Ending::empty);
}

TEST_F(CompatibilityTest, TranslatesReasoningEffort) {
  const auto translate = [&](const Dialect& dialect, std::string_view effort) {
    Json body = make_request_body(dialect, make_chat("a").set("reasoning_effort", effort));
    for (const char* field : {"model", "messages", "max_tokens", "options", "stream", "truncate", "shift"})
      body.erase(field);
    return body;
  };
  for (const Dialect* dialect : {&generic_dialect(), &openai_dialect(), &azure_dialect()})
    EXPECT_EQ(translate(*dialect, "xhigh"), parse(R"({"reasoning_effort":"xhigh"})"));
  EXPECT_EQ(translate(gemini_dialect(), "minimal"), parse(R"({"reasoning_effort":"minimal"})"));
  EXPECT_EQ(translate(gemini_dialect(), "max"), parse(R"({"reasoning_effort":"high"})"));
  EXPECT_EQ(translate(groq_dialect(), "minimal"), parse(R"({"reasoning_effort":"low"})"));
  EXPECT_EQ(translate(ollama_dialect(), "none"), parse(R"({"think":false})"));
  EXPECT_EQ(translate(ollama_dialect(), "xhigh"), parse(R"({"think":"high"})"));
  EXPECT_EQ(translate(anthropic_dialect(), "max"), parse(R"({"output_config":{"effort":"max"}})"));
  EXPECT_EQ(translate(anthropic_dialect(), "none"),
            parse(R"({"output_config":{"effort":"low"},"thinking":{"type":"disabled"}})"));
  for (const Dialect* dialect : {&vllm_dialect(), &sglang_dialect(), &llama_cpp_dialect()}) {
    EXPECT_EQ(translate(*dialect, "none"),
              parse(R"({"chat_template_kwargs":{"enable_thinking":false,"thinking":false}})"));
    EXPECT_EQ(translate(*dialect, "low"), parse(R"({"reasoning_effort":"low","chat_template_kwargs":{
        "enable_thinking":true,"thinking":true,"reasoning_effort":"low"}})"));
  }

  target.endpoint = plan::Endpoint::responses;
  EXPECT_EQ(translate(openai_dialect(), "low"), parse(R"({"reasoning":{"effort":"low"}})"));
  target.endpoint = plan::Endpoint::embeddings;
  for (const Dialect* dialect : {&openai_dialect(), &gemini_dialect(), &vllm_dialect(), &ollama_dialect()})
    EXPECT_EQ(translate(*dialect, "low"), Json::object()) << dialect->name();
}

TEST_F(CompatibilityTest, UsesExplicitCacheModeFromGpt56) {
  for (const auto& [model, is_explicit] : {std::pair("gpt-5.6-luna", true),
                                           {"gpt-5.10", true},
                                           {"gpt-6-luna", true},
                                           {"gpt-6.1-terra", true},
                                           {"ft:gpt-6-luna:acme::1", true},
                                           {"gpt-5.5-2026-04-23", false},
                                           {"gpt-5-2025-08-07", false},
                                           {"gpt-4o", false},
                                           {"gpt-35-turbo", false},
                                           {"gpt-oss-120b", false},
                                           {"o4-mini", false}}) {
    target.model = model;
    EXPECT_EQ(make_request_body(openai_dialect(), make_chat("a")).find("prompt_cache_options") != nullptr,
              is_explicit)
        << model;
  }
}

TEST_F(CompatibilityTest, MarksTheEndOfTheFixedAndOfTheSharedText) {
  const std::string fixed = std::string(4000, 'f') + " ";
  const std::string shared = std::string(4000, 's') + " ";
  target.model = "gpt-6-luna";
  target.fixed_bytes = fixed.size();
  target.shared.bytes = fixed.size() + shared.size() + 2;
  const Json chat = make_chat(fixed + shared + "own text");
  for (const auto& [dialect, key] :
       {std::pair(&openai_dialect(), "prompt_cache_breakpoint"), {&anthropic_dialect(), "cache_control"}}) {
    const Json body = make_request_body(*dialect, chat);
    std::vector<std::pair<std::string_view, bool>> parts;
    for (const Json& part : body["messages"].at(0)["content"].elements())
      parts.emplace_back(part["text"].text(), part.find(key) != nullptr);
    using testing::Pair;
    EXPECT_THAT(parts, testing::ElementsAre(Pair(fixed, true), Pair(shared, true), Pair("own text", false)));
  }

  const Json implicit_mode = Json(chat).set("prompt_cache_options", Json::object({{"mode", "implicit"}}));
  EXPECT_EQ(make_request_body(openai_dialect(), implicit_mode)["messages"], chat["messages"]);
  target.omitted_parameters.set(to_index(OptionalParameter::cache_breakpoints));
  EXPECT_EQ(make_request_body(openai_dialect(), chat)["messages"], chat["messages"]);
}

TEST_F(CompatibilityTest, SendsAPdfAsEachProviderExpects) {
  const auto convert_part = [&](const Dialect& dialect, std::string_view url) {
    const Json part = Json::object({{"type", "image_url"}, {"image_url", Json::object({{"url", url}})}});
    return make_request_body(dialect, make_chat(Json::array({part})))["messages"].at(0)["content"].at(0);
  };
  const char* pdf = "data:application/pdf;base64,AAAA";
  EXPECT_EQ(convert_part(openai_dialect(), pdf), parse(R"({"type":"file","file":{
      "filename":"document.pdf","file_data":"data:application/pdf;base64,AAAA"}})"));
  EXPECT_EQ(convert_part(anthropic_dialect(), pdf), parse(R"({"type":"document","source":{
      "type":"base64","media_type":"application/pdf","data":"AAAA"}})"));
  EXPECT_EQ(convert_part(anthropic_dialect(), "https://example.com/a.PDF?v=1")["type"], "document");
  EXPECT_EQ(convert_part(gemini_dialect(), pdf)["type"], "image_url");
  EXPECT_EQ(convert_part(openai_dialect(), "data:image/png;base64,AAAA")["type"], "image_url");
  target.is_passthrough = true;
  EXPECT_EQ(convert_part(openai_dialect(), pdf)["type"], "image_url");
}

TEST_F(CompatibilityTest, ExtendsOnlyADefaultTimeout) {
  const Json long_answer = make_chat("a").set("max_tokens", 64'000);
  EXPECT_EQ(anthropic_dialect().make_call(target, make_chat("a"), nullptr).timeout, 10min);
  EXPECT_EQ(anthropic_dialect().make_call(target, long_answer, nullptr).timeout, 30min);
  target.requests_flex = true;
  EXPECT_EQ(openai_dialect().make_call(target, long_answer, nullptr).timeout, 15min);
  target.server.timeout = 1min;
  EXPECT_EQ(openai_dialect().make_call(target, long_answer, nullptr).timeout, 1min);
}

TEST_F(CompatibilityTest, ChargesTheTierOfTheResponse) {
  target.requests_flex = true;
  const auto is_flex = [&](const std::string& tier, http::Headers headers) {
    const std::string body = R"({"choices":[{"message":{"content":"a"}}],"service_tier":)" + tier + "}";
    return read_reply<core::Answer>(gemini_dialect(), 200, body, std::move(headers)).tariff.is_flex;
  };
  EXPECT_TRUE(is_flex(R"("flex")", {}));
  EXPECT_TRUE(is_flex("null", {{"x-gemini-service-tier", "flex"}}));
  EXPECT_FALSE(is_flex("null", {{"x-gemini-service-tier", "standard"}}));
  EXPECT_FALSE(is_flex(R"("default")", {}));
  EXPECT_FALSE(is_flex("null", {}));
}

TEST_F(CompatibilityTest, ReadsAnthropicSpendLimitsAsQuota) {
  for (const auto& [status, body] :
       {std::pair(400,
                  R"({"error":{"message":"You have reached your specified workspace API usage limits."}})"),
        {400, R"({"error":{"message":"You have reached your specified API usage limits."}})"},
        {429, R"({"error":{"message":"No.","details":{"error_code":"enforced_spend_limit_reached"}}})"},
        {429, R"({"error":{"message":"No.","details":{"error_code":"contract_spend_limit_reached"}}})"}}) {
    const auto failure = read_reply<CallFailure>(anthropic_dialect(), status, body);
    EXPECT_EQ(failure.kind, Kind::out_of_quota) << body;
    EXPECT_THAT(failure.cause, testing::HasSubstr("spend limit"));
  }
}

TEST_F(CompatibilityTest, MovesASchemaThatAnthropicCannotCompileToThePrompt) {
  for (const char* message : {"The compiled grammar is too large, which would cause performance issues.",
                              "Schemas contains too many optional parameters (87)"})
    EXPECT_TRUE(next_schema_form(SchemaForm::usual, read_error(message))) << message;

  Json schema = parse(R"({"type":"object","properties":{}})");
  for (int property_count = 1; property_count <= 25; ++property_count) {
    schema.find("properties")->set(std::to_string(property_count), parse(R"({"type":"string"})"));
    const Json body = make_request_body(anthropic_dialect(), make_chat("a"), &schema);
    EXPECT_EQ(body.find("output_config") != nullptr, property_count <= 24);
    EXPECT_EQ(body.find("system") != nullptr, property_count > 24);
  }
}

TEST_F(CompatibilityTest, ReadsGroqRequestHeadersAsDaily) {
  const auto read_limits = [](const char* remaining) {
    return groq_dialect().read_rate_limits({{"x-ratelimit-limit-requests", "1000"},
                                            {"x-ratelimit-remaining-requests", remaining},
                                            {"x-ratelimit-limit-tokens", "8000"}});
  };
  EXPECT_EQ(read_limits("1")[Metered::requests].limit, std::nullopt);
  EXPECT_EQ(read_limits("1")[Metered::tokens].limit, 8000);
  EXPECT_FALSE(read_limits("1").is_daily_limit_reached);
  EXPECT_TRUE(read_limits("0").is_daily_limit_reached);
  EXPECT_EQ(read_reply<CallFailure>(groq_dialect(), 498, "").kind, Kind::overloaded);
}

TEST_F(CompatibilityTest, RecognisesGeminiGroqAndOllama) {
  EXPECT_EQ(dialect_for_url("https://generativelanguage.googleapis.com/v1beta/openai").name(), "gemini");
  EXPECT_EQ(dialect_for_url("https://api.groq.com/openai/v1").name(), "groq");
  EXPECT_EQ(dialect_for_url("http://127.0.0.1:11434/v1").name(), "ollama");
  EXPECT_EQ(dialect_for_models(parse(R"({"data":[{"id":"hf.co/acme/a:Q8","owned_by":"acme"}]})")).name(),
            "ollama");
  EXPECT_EQ(dialect_for_models(parse(R"({"data":[{"id":"acme/a","owned_by":"acme"}]})")).name(), "generic");
}

TEST_F(CompatibilityTest, OllamaTakesOnlySamplingAndContextOptions) {
  Json chat = make_chat("a").set("max_tokens", 9).set("stop", "END").set("temperature", 0);
  chat.set("options", parse(R"({"num_ctx":8192,"num_predict":-1,"num_gpu":0})"));
  EXPECT_EQ(make_request_body(ollama_dialect(), chat)["options"],
            parse(R"({"temperature":0,"top_p":1,"num_ctx":8192,"num_predict":9,"stop":["END"]})"));
}

TEST_F(CompatibilityTest, OllamaGetsTheSchemaThatItsGrammarsSupport) {
  const Json schema = parse(R"({"type":"string","pattern":"unanchored"})");
  EXPECT_EQ(make_request_body(ollama_dialect(), make_chat("a"), &schema)["format"],
            parse(R"({"type":"string"})"));
  target.schema_form = SchemaForm::in_prompt;
  const Json body = make_request_body(ollama_dialect(), make_chat("a"), &schema);
  EXPECT_FALSE(body.find("format"));
  EXPECT_THAT(body["messages"].at(0)["content"].text(), testing::HasSubstr("unanchored"));
}

TEST_F(CompatibilityTest, OllamaNeverDropsAContentPart) {
  const auto get_url = [&](std::string_view part) {
    return ollama_dialect().make_call(target, make_chat(Json::array({parse(part)})), nullptr).url;
  };
  EXPECT_THAT(get_url(R"({"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}})"),
              testing::EndsWith(":8000/api/chat"));
  for (const char* part : {R"({"type":"image_url","image_url":{"url":"https://example.com/a.png"}})",
                           R"({"type":"image_url","image_url":{"url":"data:application/pdf;base64,AA"}})",
                           R"({"type":"input_audio","input_audio":{"data":"AA"}})"})
    EXPECT_THAT(get_url(part), testing::EndsWith("/v1/chat/completions"));
}

TEST_F(CompatibilityTest, ReadsOllamaResponses) {
  const auto answer =
      read_reply<core::Answer>(ollama_dialect(), 200, R"({"message":{"content":"","thinking":"Hm"},
      "done":true,"done_reason":"length","prompt_eval_count":20,"prompt_eval_cached_count":15,"eval_count":3})");
  EXPECT_EQ(answer.ending, Ending::truncated_in_thought);
  EXPECT_EQ(std::tuple(answer.usage.input_tokens, answer.usage.cached_tokens, answer.usage.output_tokens),
            std::tuple(20, 15, 3));
  EXPECT_EQ(
      read_reply<CallFailure>(ollama_dialect(), 200, R"({"message":{"content":"ha"},"done":false})").kind,
      Kind::unexplained);
  for (const char* body :
       {R"({"error":"the input length exceeds the context length"})",
        R"({"error":"{\"error\":{\"message\":\"request exceeds the available context size\"}}"})"})
    EXPECT_EQ(read_reply<core::Refusal>(ollama_dialect(), 500, body).reason, Reason::context_overflow)
        << body;

  target.endpoint = plan::Endpoint::embeddings;
  for (const char* body : {R"({"embeddings":[[1],[2)", R"({"embeddings":[[1],[NaN]]})",
                           R"({"embeddings":[]})", R"({"embeddings":[[1],)", R"({"embeddings":)"})
    EXPECT_EQ(read_reply<CallFailure>(ollama_dialect(), 200, body).kind, Kind::unexplained) << body;
}

}  // namespace
}  // namespace otium::backend
