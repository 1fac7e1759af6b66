#include <gmock/gmock.h>

#include "backend/dialects/table.h"
#include "backend/simulated_reply.h"
#include "plan/choice_schema.h"
#include "plan/thinking.h"

namespace otium::backend {
namespace {

using enum plan::Endpoint;
using Ending = core::Answer::Ending;
using Kind = CallFailure::Kind;
using testing::HasSubstr;
using testing::Not;

// NOLINTBEGIN(bugprone-throwing-static-initialization): only an allocation can fail
const Dialect* const generic = &generic_dialect();
const Dialect* const vllm = &vllm_dialect();
const Dialect* const sglang = &sglang_dialect();
const Dialect* const llama_cpp = &llama_cpp_dialect();
const Dialect* const ollama = &ollama_dialect();
const Dialect* const openai = &openai_dialect();
const Dialect* const azure = &azure_dialect();
const Dialect* const anthropic = &anthropic_dialect();
// NOLINTEND(bugprone-throwing-static-initialization)

Json json(std::string_view text) { return parse_json(text).value(); }

class DialectTest : public testing::Test {
 protected:
  Json sent(const Dialect* kind, std::string_view body, std::string_view schema = "null") {
    const Json wanted = json(schema);
    return json(kind->make_call(target(), json(body), wanted.is_null() ? nullptr : &wanted).body);
  }
  Json format_for(const Dialect* kind, std::string_view schema) {
    return sent(kind, "{}", schema)["response_format"]["json_schema"];
  }
  template <class T>
  T read(int status, std::string body, plan::Endpoint endpoint = chat) {
    return std::get<T>(
        generic->read_reply(target(endpoint), {.status = status, .body = std::move(body)}, 400));
  }
  core::Answer answer(const std::string& choice, const std::string& rest = "") {
    return read<core::Answer>(200, R"({"choices":[)" + choice + "]" + rest + "}");
  }

  static Target target(plan::Endpoint endpoint = chat) {
    return {{"http://user:password@gpu:8000/v1", "sk-secret"}, endpoint, "Big-7B", "ab12"};
  }
};

TEST_F(DialectTest, ABodyPassesThroughButForItsModelAndStreaming) {
  const auto body = json(R"({"model":"otium-small","seed":9007199254741001,"top_p":0.70,"stream":true})");
  const auto call =
      generic->make_call({{"http://gpu:8000/v1", "sk-secret"}, embeddings, "m", "ab"}, body, nullptr);
  EXPECT_EQ(call.body, R"({"model":"m","seed":9007199254741001,"top_p":0.70})");
  EXPECT_EQ(call.url, "http://gpu:8000/v1/embeddings");
  EXPECT_THAT(call.headers, testing::ElementsAre(testing::Pair("Authorization", "Bearer sk-secret")));
}

TEST_F(DialectTest, ABareOriginMeansItsV1) {
  EXPECT_EQ(generic->make_call({{"http://gpu:1"}, chat, "m"}, {}, nullptr).url,
            "http://gpu:1/v1/chat/completions");
  EXPECT_EQ(generic->make_call({{"https://host/v1beta/openai"}, chat, "m"}, {}, nullptr).url,
            "https://host/v1beta/openai/chat/completions");
}

TEST_F(DialectTest, TheTokenLimitGoesWhereTheServerReadsIt) {
  EXPECT_EQ(sent(ollama, R"({"max_tokens":1,"max_completion_tokens":9})"),
            json(R"({"model":"Big-7B","max_tokens":9})"));
  EXPECT_EQ(sent(openai, R"({"max_tokens":9})"), json(R"({"model":"Big-7B","max_completion_tokens":9})"));
  EXPECT_EQ(sent(llama_cpp, R"({"max_tokens":9})"), json(R"({"model":"Big-7B","max_tokens":9})"));
}

TEST_F(DialectTest, CachesAreKeptApartWhereTheServerCan) {
  for (const Dialect* kind : {vllm, sglang})
    EXPECT_EQ(sent(kind, R"({"cache_salt":"x"})")["cache_salt"], "ab12");
  for (const Dialect* kind : {generic, llama_cpp, ollama, openai})
    EXPECT_FALSE(sent(kind, "{}").find("cache_salt"));
}

TEST_F(DialectTest, ABodysOwnResponseFormatWins) {
  EXPECT_EQ(sent(vllm, R"({"response_format":{"type":"text"}})", R"({"type":"object"})")["response_format"],
            json(R"({"type":"text"})"));
}

TEST_F(DialectTest, AGenericServerGetsTheSchemaAsWritten) {
  const auto* schema = R"({"properties":{"z":{"multipleOf":0.50},"a":{}}})";
  EXPECT_EQ(format_for(generic, schema)["schema"].dump(), schema);
}

TEST_F(DialectTest, XgrammarIsSparedWhatItRefuses) {
  const auto* schema = R"({"properties":{"contains":{"uniqueItems":true,"items":{"multipleOf":2}},
      "b":{"pattern":"^x$","maxLength":3},"c":{"format":"colour","maxLength":3},"d":{"const":{"contains":1}}}})";
  for (const Dialect* kind : {vllm, sglang}) {
    EXPECT_EQ(format_for(kind, schema), json(R"({"name":"output","strict":true,"schema":{"properties":{
        "contains":{"items":{}},"b":{"pattern":"^x$"},"c":{"maxLength":3},"d":{"const":{"contains":1}}}}})"));
  }
}

TEST_F(DialectTest, AGrammarGetsOnlyAPatternForTheWholeString) {
  const auto* schema =
      R"({"anyOf":[{"pattern":"^[A-Z]","maxLength":9},{"pattern":"^a|b$"},{"pattern":"^a\\$"},
                                   {"pattern":"^(a|b)[|$]$"}]})";
  for (const Dialect* kind : {vllm, sglang, llama_cpp, ollama}) {
    EXPECT_EQ(format_for(kind, schema)["schema"],
              json(R"({"anyOf":[{"maxLength":9},{},{},{"pattern":"^(a|b)[|$]$"}]})"));
  }
}

TEST_F(DialectTest, ReadsWhatAServerTellsOfItsLimits) {
  using testing::FieldsAre;
  EXPECT_THAT(
      llama_cpp->read_limits(json(R"({"total_slots":32,"default_generation_settings":{"n_ctx":512}})")),
      FieldsAre(32, 512));
  EXPECT_THAT(vllm->read_limits(json(R"({"data":[{"max_model_len":1024}]})")), FieldsAre(std::nullopt, 1024));
  EXPECT_THAT(sglang->read_limits(json(R"({"max_running_requests":48,"max_req_input_len":4090})")),
              FieldsAre(48, 4090));
  for (const Dialect* kind : {llama_cpp, vllm, sglang})
    EXPECT_THAT(kind->read_limits(Json()), FieldsAre(std::nullopt, std::nullopt));
}

TEST_F(DialectTest, LlamaCppIsSparedWhatItsGrammarsCannotSay) {
  const auto* schema = R"({"anyOf":[{"pattern":"^[a-z]+$"},{"pattern":"loose"},{"pattern":"^\\d+$"},
                                   {"minLength":2,"maxLength":5000}]})";
  for (const Dialect* kind : {llama_cpp, ollama}) {
    EXPECT_EQ(format_for(kind, schema)["schema"],
              json(R"({"anyOf":[{"pattern":"^[a-z]+$"},{},{},{"minLength":2}]})"));
  }
}

TEST_F(DialectTest, AChoiceIsAskedForByAGrammarOrAStrictSchema) {
  const std::string schema = plan::choice_schema({"fee", "a \"b\"\\é"}).dump();
  const Json by_grammar = sent(llama_cpp, "{}", schema);
  EXPECT_EQ(by_grammar["grammar"].text(), R"(root ::= "fee" | "a \x22b\x22\x5cé")");
  EXPECT_FALSE(by_grammar.find("response_format"));
  for (const Dialect* kind : {vllm, sglang, ollama, openai, azure}) {
    EXPECT_EQ(format_for(kind, schema)["schema"]["properties"], json(schema)["properties"]) << kind->name();
    EXPECT_TRUE(format_for(kind, schema)["strict"].is_true());
  }
}

TEST_F(DialectTest, OpenAiIsStrictOnlyWhereThatKeepsTheMeaning) {
  const Json strict = format_for(openai, R"({"type":"object","required":["a"],"properties":{
      "a":{"type":"array","uniqueItems":true,"items":{"type":"string"}}}})");
  EXPECT_EQ(strict, json(R"({"name":"output","strict":true,"schema":{"type":"object","required":["a"],
      "properties":{"a":{"type":"array","items":{"type":"string"}}},"additionalProperties":false}})"));

  for (const auto* loose : {R"({"type":"object","properties":{"optional":{"type":"string"}}})",
                            R"({"type":"object","required":["a"],"properties":{"a":{"type":"object"}}})",
                            R"({"type":"object","required":["a"],"properties":{"a":{"not":{}}}})"}) {
    EXPECT_EQ(format_for(openai, loose), Json::object({{"name", "output"}, {"schema", json(loose)}}));
  }
  EXPECT_TRUE(format_for(openai, R"({"type":"array"})").is_null());
}

TEST_F(DialectTest, ReadsHowAnAnswerEnded) {
  EXPECT_EQ(answer(R"({"message":{"content":"hi"},"finish_reason":"stop"})").ending, Ending::complete);
  EXPECT_EQ(answer(R"({"message":{"content":"{\"a"},"finish_reason":"length"})").ending, Ending::truncated);
  EXPECT_EQ(answer(R"({"message":{"content":"hi"},"finish_reason":"content_filter"})").ending,
            Ending::refused);
  EXPECT_EQ(answer(R"({"message":{"content":[{"text":"a"},{"text":"b"}]}})").text, "ab");

  const auto refused = answer(R"({"message":{"content":null,"refusal":"No."}})");
  EXPECT_EQ(std::pair(refused.ending, refused.text), std::pair(Ending::refused, std::string("No.")));
  const auto empty = answer(R"({"message":{"content":null}})");
  EXPECT_EQ(std::pair(empty.ending, empty.text), std::pair(Ending::empty, std::string()));
}

TEST_F(DialectTest, AResponseIsKeptOnOneLine) {
  EXPECT_EQ(answer("\n{\"message\": {\"content\": \"a\"}}").response,
            R"({"choices":[{"message":{"content":"a"}}]})");
  EXPECT_THAT(answer("{\"message\":{\"content\":\"\u2028\"}}").response, Not(HasSubstr("\u2028")));
}

TEST_F(DialectTest, WhatIsNoCompletionIsAnUnexplainedFailure) {
  for (const auto* body :
       {"<html>", "{}", R"({"choices":[]})", R"({"choices":[{}]})", R"({"error":{"code":502}})",
        R"({"choices":[{"message":{"content":"ha"},"finish_reason":"abort"}]})"}) {
    EXPECT_EQ(read<CallFailure>(200, body).kind, Kind::unexplained) << body;
  }
}

TEST_F(DialectTest, ReadsUsageOrEstimatesIt) {
  const auto usage = [&](const std::string& rest) {
    const auto found = answer(R"({"message":{"content":"twelve bytes"}})", rest).usage;
    return std::tuple(found.input_tokens, found.cached_tokens, found.output_tokens, found.estimated);
  };
  const std::string counts = R"(,"usage":{"prompt_tokens":50,"completion_tokens":7)";
  EXPECT_EQ(usage(counts + R"(,"prompt_tokens_details":{"cached_tokens":32}})"),
            std::tuple(50, 32, 7, false));
  EXPECT_EQ(usage(counts + R"(,"prompt_tokens_details":null})"), std::tuple(50, 0, 7, false));
  EXPECT_EQ(usage(counts + R"(},"timings":{"cache_n":900})"), std::tuple(50, 50, 7, false));
  EXPECT_EQ(usage(""), std::tuple(100, 0, 3, true));
  EXPECT_EQ(usage(R"(,"usage":{"prompt_tokens":-5,"completion_tokens":1e30})"), std::tuple(100, 0, 3, true));
  EXPECT_EQ(usage(R"(,"usage":{"prompt_tokens":1000000000,"completion_tokens":1000000000})"),
            std::tuple(100, 0, 3, true));
  EXPECT_EQ(usage(R"(,"usage":{"prompt_tokens":90000,"completion_tokens":120000})"),
            std::tuple(90000, 0, 120000, false));
}

TEST_F(DialectTest, ReadsTheOtherEndpoints) {
  const auto vectors =
      read<core::Answer>(200, R"({"data":[{"embedding":[1]}],"usage":{"prompt_tokens":3}})", embeddings);
  EXPECT_EQ(std::tuple(vectors.ending, vectors.usage.input_tokens, vectors.usage.estimated),
            std::tuple(Ending::complete, 3, false));
  EXPECT_EQ(read<core::Answer>(200, R"({"choices":[{"text":"on"}]})", completions).text, "on");

  const auto response = read<core::Answer>(200, R"({"status":"completed","output":[{"type":"message",
      "content":[{"text":"hi"}]}],"usage":{"input_tokens":9,"input_tokens_details":{"cached_tokens":4},
      "output_tokens":1}})",
                                           responses);
  EXPECT_EQ(std::pair(response.text, response.usage.cached_tokens), std::pair(std::string("hi"), 4L));
  EXPECT_EQ(read<CallFailure>(200, R"({"status":"failed","output":[]})", responses).kind, Kind::unexplained);
}

TEST_F(DialectTest, KnowsEachServersContextOverflow) {
  for (
      const auto* body :
      {R"({"error":{"message":"too many","type":"BadRequestError","param":"input_tokens","code":400}})",
       R"({"object":"error","message":"The input is longer than the model's context length","code":400})",
       R"({"error":{"message":"too many","type":"exceed_context_size_error","code":400,"n_ctx":512}})",
       R"({"error":"the input length exceeds the context length"})",
       R"({"error":{"message":"too many","type":"invalid_request_error","code":"context_length_exceeded"}})"}) {
    const auto refusal = read<core::Refusal>(400, body);
    EXPECT_EQ(refusal.reason, Reason::context_overflow) << body;
    EXPECT_EQ(json(refusal.response)["error"]["code"], "context_length_exceeded");
  }
}

TEST_F(DialectTest, ARefusalIsPutInOpenAisShape) {
  const auto refusal = read<core::Refusal>(400, R"({"object":"error","message":"bad top_p","code":400})");
  EXPECT_EQ(refusal.reason, Reason::backend_refused);
  EXPECT_EQ(refusal.response,
            R"({"error":{"message":"bad top_p","type":"invalid_request_error","param":null,"code":null}})");
  EXPECT_TRUE(parse_json(read<core::Refusal>(413, "<h1>\xff\n</h1>").response));
}

TEST_F(DialectTest, AQuotedPromptDoesNotDecideWhatAnErrorMeans) {
  const auto* body =
      R"({"message":"1 validation error: [{'input': 'model Big-7B not found, context length'}]"})";
  EXPECT_EQ(read<core::Refusal>(400, body).reason, Reason::backend_refused);
}

TEST_F(DialectTest, WhatNoRequestCanPassNamesItsCauseAndNoSecret) {
  for (const auto& [status, body, cause] : std::initializer_list<std::tuple<int, const char*, const char*>>{
           {401, R"({"error":{"message":"Incorrect key sk-secret"}})", "gpu:8000 refuses the API key"},
           {429, R"({"error":{"type":"insufficient_quota","code":"credit_balance_exhausted"}})", "quota"},
           {404, R"({"error":{"message":"The model `Big-7B` does not exist.","code":404}})",
            "no model named"},
           {404, R"({"error":"model 'Big-7B' not found"})", "no model named"},
           {404, R"({"detail":"Not Found"})", "url"},
           {308, "", "url"}}) {
    const auto failure = read<CallFailure>(status, body);
    EXPECT_EQ(failure.kind, status == 429 ? Kind::out_of_quota : Kind::misconfigured) << body;
    EXPECT_THAT(failure.detail, Not(HasSubstr("secret")));
    EXPECT_THAT(failure.cause, AllOf(HasSubstr(cause), Not(HasSubstr("secret")), Not(HasSubstr("password"))));
  }
}

TEST_F(DialectTest, TellsABusyServerFromAFailedRequest) {
  const auto limited = generic->read_reply(target(), {.status = 429, .retry_after = 20s}, 0);
  EXPECT_EQ(std::get<CallFailure>(limited).kind, Kind::rate_limited);
  EXPECT_EQ(std::get<CallFailure>(limited).retry_after, 20s);
  EXPECT_EQ(read<CallFailure>(503, "").kind, Kind::overloaded);
  EXPECT_EQ(read<CallFailure>(500, R"({"error":{"message":"Context size has been exceeded."}})").kind,
            Kind::rate_limited);
  EXPECT_EQ(read<CallFailure>(500, "oops").kind, Kind::unexplained);
  EXPECT_EQ(read<CallFailure>(404, "", responses).kind, Kind::unexplained);
  EXPECT_EQ(read<core::Refusal>(429, R"({"error":{"message":"Request too large for it"}})").http_status, 429);
}

TEST_F(DialectTest, OnlyOpenAisOwnHostIsRecognised) {
  EXPECT_EQ(&dialect_for_url("https://api.openai.com"), openai);
  EXPECT_EQ(&dialect_for_url("https://api.openai.com/v1"), openai);
  EXPECT_EQ(&dialect_for_url("https://api.openai.com.example/v1"), generic);
}

TEST_F(DialectTest, ProvidersAreRecognisedByTheirHostsAndServersByTheirModels) {
  EXPECT_EQ(&dialect_for_url("https://api.anthropic.com"), anthropic);
  EXPECT_EQ(&dialect_for_url("https://r.openai.azure.com?api-version=1"), azure);
  EXPECT_EQ(&dialect_for_url("https://example.com/r.openai.azure.com"), generic);
  for (const auto& [owner, kind] : {std::pair("vllm", vllm),
                                    {"sglang", sglang},
                                    {"llamacpp", llama_cpp},
                                    {"library", ollama},
                                    {"x", generic}}) {
    EXPECT_EQ(
        &dialect_for_models(Json::object({{"data", Json::array({Json::object({{"owned_by", owner}})})}})),
        kind);
  }
  EXPECT_EQ(&dialect_for_models(json(R"({"data":[{"type":"model","display_name":"C"}]})")), anthropic);
}

TEST_F(DialectTest, AzureHasTwoSetsOfRoutes) {
  for (const auto& [base, chat_url, files_url] : std::initializer_list<std::array<std::string, 3>>{
           {"", "/openai/v1/chat/completions", "/openai/v1/files?a=1"},
           {"/openai/v1?api-version=p", "/openai/v1/chat/completions?api-version=p",
            "/openai/v1/files?a=1&api-version=p"},
           {"?api-version=2", "/openai/deployments/m/chat/completions?api-version=2",
            "/openai/files?a=1&api-version=2"},
           {"/openai/deployments/d?api-version=2", "/openai/deployments/d/chat/completions?api-version=2",
            "/openai/files?a=1&api-version=2"}}) {
    const std::string url = "https://r" + base;
    EXPECT_EQ(azure->make_call({{url}, chat, "m"}, {}, nullptr).url, "https://r" + chat_url);
    EXPECT_EQ(azure->make_request({url}, "GET", "/v1/files?a=1").url, "https://r" + files_url);
  }
}

TEST_F(DialectTest, ABareEnumIsStrictForOpenAi) {
  const Json format =
      format_for(openai, R"({"type":"object","required":["a"],"properties":{"a":{"enum":["x",null]}}})");
  EXPECT_TRUE(format["strict"].is_true());
  EXPECT_EQ(format["schema"]["properties"]["a"]["type"], json(R"(["string","null"])"));
}

TEST_F(DialectTest, AnthropicIsToldInWordsWhatItsSchemasCannotSay) {
  const auto format = [&](std::string_view schema) {
    return sent(anthropic, "{}", schema)["output_config"]["format"]["schema"];
  };
  EXPECT_EQ(
      format(
          R"({"type":"object","properties":{"n":{"oneOf":[{"type":"integer","minimum":1},{"const":"x"}]}}})"),
      json(R"({"type":"object","additionalProperties":false,"properties":{"n":{"anyOf":[
                {"type":"integer","description":"{\"minimum\":1}"},{"const":"x"}]}}})"));
  const auto* free_keys = R"({"type":"object","additionalProperties":{"type":"string"}})";
  EXPECT_TRUE(format(free_keys).is_null());
  EXPECT_THAT(sent(anthropic, "{}", free_keys)["system"].at(0)["text"].text(), HasSubstr(free_keys));
}

TEST_F(DialectTest, AnthropicsStopsAreTranslated) {
  for (const auto& [stop, ending] : {std::pair("end_turn", Ending::complete),
                                     {"max_tokens", Ending::truncated},
                                     {"model_context_window_exceeded", Ending::truncated},
                                     {"pause_turn", Ending::truncated},
                                     {"refusal", Ending::refused},
                                     {"schema_enforcement_failed", Ending::malformed}}) {
    Json message = json(R"({"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"fee"}]})");
    const auto read =
        anthropic->read_reply(target(), {.status = 200, .body = message.set("stop_reason", stop).dump()}, 0);
    EXPECT_EQ(std::get<core::Answer>(read).ending, ending) << stop;
    EXPECT_EQ(std::get<core::Answer>(read).text, "fee");
  }
}

TEST_F(DialectTest, NoUnfinishedAnswerOrBareReasoningIsComplete) {
  EXPECT_EQ(answer(R"({"message":{"content":"on the"},"finish_reason":"model_length"})").ending,
            Ending::truncated);
  EXPECT_EQ(read<CallFailure>(200, R"({"choices":[{"message":{"content":"on the"},
      "finish_reason":"insufficient_system_resource"}]})")
                .kind,
            Kind::unexplained);
  for (const std::string message :
       {R"({"content":"<think>hm"})", R"({"content":null,"reasoning_content":"hm"})",
        R"({"content":"hm\n</think>\n"})"}) {
    EXPECT_EQ(answer(R"({"finish_reason":"length","message":)" + message + "}").ending,
              Ending::truncated_in_thought);
    EXPECT_EQ(answer(R"({"finish_reason":"stop","message":)" + message + "}").ending, Ending::empty);
  }
  EXPECT_EQ(plan::without_thinking("Hm, which one?\n</think>\n\nfee"), "fee");
  EXPECT_EQ(plan::without_thinking("Write </think> to end it."), "Write </think> to end it.");
}

TEST_F(DialectTest, AnErrorInsideA200KeepsItsCause) {
  EXPECT_EQ(read<core::Refusal>(200, R"({"error":{"code":400,"message":"bad top_p"}})").detail,
            "HTTP 400: bad top_p");
  EXPECT_EQ(read<CallFailure>(200, R"({"choices":[{"error":{"code":429}}]})").kind, Kind::rate_limited);
  const auto filtered = answer(R"({"finish_reason":"content_filter: RECITATION"})");
  EXPECT_EQ(filtered.ending, Ending::refused);
  EXPECT_EQ(filtered.filter, "content_filter: RECITATION");
}

TEST_F(DialectTest, ReadsGeminisErrors) {
  EXPECT_EQ(
      read<CallFailure>(400, R"([{"error":{"code":400,"details":[{"reason":"API_KEY_INVALID"}]}}])").kind,
      Kind::misconfigured);
  EXPECT_EQ(read<CallFailure>(429, R"([{"error":{"details":[{},{"retryDelay":"37s"}]}}])").retry_after, 37s);
}

TEST_F(DialectTest, AnErrorAboutTheAnswerIsARejectedAnswerExceptForAnOrdinaryLine) {
  const auto* invalid =
      R"({"error":{"message":"no","code":"json_validate_failed","failed_generation":"{a"}})";
  EXPECT_EQ(read<core::Answer>(400, invalid).ending, Ending::malformed);
  EXPECT_EQ(
      read<core::Answer>(400, R"({"error":{"message":"Could not finish the message because max_tokens"}})")
          .ending,
      Ending::truncated_in_thought);
  Target line = target();
  line.is_passthrough = true;
  EXPECT_EQ(
      std::get<core::Refusal>(generic->read_reply(line, {.status = 400, .body = invalid}, 0)).http_status,
      400);
}

TEST_F(DialectTest, EveryVectorIsCheckedAndKeptOnOneLine) {
  EXPECT_EQ(
      read<core::Answer>(
          200,
          "{\"data\":[{\"object\":\"embedding\",\"embedding\":[\r\n  1,\n  2]}],\"model\":\"a b\u2028\"}",
          embeddings)
          .response,
      R"({"data":[{"object":"embedding","embedding":[1,2]}],"model":"a b\u2028"})");
  EXPECT_EQ(read<CallFailure>(200, R"({"data":[{"embedding":[1]},{"embedding":[NaN]}]})", embeddings).kind,
            Kind::unexplained);
}

TEST_F(DialectTest, EachKindHasItsHealthCheck) {
  for (const auto& [kind, path] : {std::pair(vllm, "/health"),
                                   {sglang, "/health"},
                                   {llama_cpp, "/health"},
                                   {ollama, "/"},
                                   {openai, "/v1/models"},
                                   {generic, "/v1/models"}}) {
    EXPECT_EQ(kind->make_health_check({"http://gpu/v1"}).url, std::string("http://gpu") + path);
    EXPECT_FALSE(kind->read_health({.status = 200}));
    EXPECT_TRUE(kind->read_health({.status = 503}));
    EXPECT_EQ(kind->read_health({.status = 404}).has_value(), kind != generic);
  }
}

TEST_F(DialectTest, TheSimulatedBackendAnswersEveryEndpointAndSaysWhatItIs) {
  const Dialect& simulated = simulated_dialect();
  for (const auto endpoint : {chat, completions, embeddings, responses}) {
    const auto call = simulated.make_call({{}, endpoint, "m"}, json(R"({"input":"x"})"), nullptr);
    const auto simulated_answer =
        std::get<core::Answer>(simulated.read_reply(target(endpoint), simulate(call), 0));
    EXPECT_EQ(simulated_answer.model, "simulated");
    EXPECT_EQ(simulated_answer.ending, Ending::complete);
  }
}

}  // namespace
}  // namespace otium::backend
