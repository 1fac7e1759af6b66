#include "estimate/request_bound.h"

#include <gtest/gtest.h>

namespace otium::estimate {
namespace {

RequestBound bound_body(std::string_view body, plan::Endpoint endpoint = plan::Endpoint::chat) {
  return compute_request_bound(endpoint, parse_json(body).value(), nullptr);
}

TEST(RequestBound, CountsATokenForEachByteOfThePromptAndTheSchema) {
  const Json body = Json::object({{"prompt", std::string(1000, 'x')}});
  const Json schema = Json::object({{"description", std::string(500, 'x')}});
  EXPECT_GT(compute_request_bound(plan::Endpoint::completions, body, nullptr).prompt_tokens, 1000);
  EXPECT_GT(compute_request_bound(plan::Endpoint::completions, body, &schema).prompt_tokens, 1500);
}

TEST(RequestBound, MultipliesTheLargestStatedLimitByEveryChoice) {
  EXPECT_EQ(bound_body(R"({"max_tokens": 10, "max_completion_tokens": 20, "n": 3})").get_max_output_tokens(7),
            60);
  EXPECT_EQ(bound_body(R"({"prompt": ["a", "b"], "best_of": 4, "n": 2})").get_max_output_tokens(7), 56);
  EXPECT_EQ(bound_body(R"({"prompt": [1, 2, 3]})").get_max_output_tokens(7), 7);
  EXPECT_EQ(bound_body(R"({"input": "a"})", plan::Endpoint::embeddings).get_max_output_tokens(7), 0);
}

TEST(RequestBound, TakesContentThatIsOnlyReferencedToFillTheContext) {
  EXPECT_GE(bound_body(R"({"messages": [{"content": [{"type": "file", "file": {"file_id": "f"}}]}]})")
                .prompt_tokens,
            1'000'000);
  EXPECT_GE(bound_body(R"({"previous_response_id": "r"})").prompt_tokens, 1'000'000);
}

TEST(RequestBound, ReplacesALimitThatMeansUnlimitedAndKeepsAnyOther) {
  const auto add_limit = [](std::string_view text, plan::Endpoint endpoint = plan::Endpoint::chat) {
    Json body = parse_json(text).value();
    add_output_limit(endpoint, body, 7);
    return body.dump();
  };
  EXPECT_EQ(add_limit(R"({"max_tokens":-1})"), R"({"max_tokens":7})");
  EXPECT_EQ(add_limit(R"({"max_completion_tokens":null})"), R"({"max_tokens":7})");
  EXPECT_EQ(add_limit(R"({"max_completion_tokens":9})"), R"({"max_completion_tokens":9})");
  EXPECT_EQ(add_limit("{}", plan::Endpoint::responses), R"({"max_output_tokens":7})");
  EXPECT_EQ(add_limit("{}", plan::Endpoint::embeddings), "{}");
}

}  // namespace
}  // namespace otium::estimate
