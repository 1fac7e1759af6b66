#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backend/batches/batch_api.h"
#include "backend/batches/batch_errors.h"
#include "backend/batches/json_lines.h"

namespace otium::backend {
namespace {

constexpr Server batch_server{.url = "https://provider.example/v1", .api_key = "secret-key"};

Error classify_reply(int status, std::string_view error) {
  return read_batch_error(batch_server,
                          {.status = status, .body = R"({"error":)" + std::string(error) + "}"});
}

Error classify_failed_batch(std::string_view errors) {
  return read_failed_batch(batch_server, parse_json(errors).value());
}

TEST(BatchErrors, KeyBillingAndModelErrorsArePermanent) {
  EXPECT_EQ(classify_reply(401, "{}").code, batch_error::refused);
  EXPECT_EQ(classify_reply(403, "{}").code, batch_error::refused);
  EXPECT_EQ(classify_reply(429, R"({"code":"insufficient_quota"})").code, batch_error::refused);
  EXPECT_EQ(classify_reply(404, R"({"code":"model_not_found"})").code, batch_error::refused);
  EXPECT_EQ(classify_failed_batch(R"([{"code":"model_not_found","line":1}])").code, batch_error::refused);
}

TEST(BatchErrors, TransientErrorsAreNotPermanent) {
  EXPECT_EQ(classify_reply(429, R"({"code":"rate_limit_exceeded"})").code, batch_error::not_now);
  EXPECT_EQ(classify_reply(500, "null").code, batch_error::uncertain);
  EXPECT_EQ(classify_reply(503, R"({"code":"model_overloaded"})").code, batch_error::uncertain);
  EXPECT_EQ(classify_failed_batch(R"([{"message":"Cannot find file file-1"}])").code,
            batch_error::file_missing);
}

TEST(BatchErrors, TheMessageHasTheCodeButNotTheProvidersText) {
  EXPECT_EQ(classify_reply(400, R"({"code":"billing_hard_limit_reached","message":"secret-key"})").message,
            "provider.example reports a billing or quota error (HTTP 400, billing_hard_limit_reached)");
}

TEST(BatchErrors, InvalidLinesHaveAnIndexFromZeroAndADirectCallsBody) {
  const Error error =
      classify_failed_batch(R"([{"code":"unsupported_value","message":"No","param":"body.seed","line":3}])");
  ASSERT_EQ(error.code, batch_error::invalid_lines);
  const Json& line = error.details["lines"].at(0);
  EXPECT_EQ(line["index"].integer(), 2);
  EXPECT_EQ(parse_json(line["body"].text()).value()["error"]["param"].text(), "seed");

  const Error anthropic =
      classify_reply(400, R"({"message":"requests.3.params.max_tokens: Field required"})");
  EXPECT_EQ(anthropic.details["lines"].at(0)["index"].integer(), 3);
}

TEST(JsonText, FindsOnlyTopLevelMembers) {
  const JsonText object{R"( {"a": {"id": 1}, "b": "\"id\": 2, }\\", "c": [{}, "]"], "id" : 3 } )"};
  EXPECT_EQ(object["id"].text, "3");
  EXPECT_EQ(object["a"]["id"].text, "1");
  EXPECT_EQ(object["c"].text, R"([{}, "]"])");
  EXPECT_EQ(object["missing"]["id"].text, "");
}

TEST(JsonText, FindsTheCompleteMembersOfATruncatedObject) {
  const JsonText truncated{R"({"id": "x", "body": {"data": [1, 2)"};
  EXPECT_EQ(truncated["id"].text, R"("x")");
  EXPECT_EQ(truncated["body"].text, "");
}

TEST(LineBuffer, JoinsChunksAndFlagsOnlyTheLineThatIsTooLong) {
  std::vector<std::pair<std::string, bool>> lines;
  LineBuffer buffer(
      [&](JsonText line, bool is_truncated) {
        lines.emplace_back(line.text, is_truncated);
        return Result<>();
      },
      /*max_line_bytes=*/4);
  for (const char* chunk : {"ab", "cd\n\n123", "45\nz"}) ASSERT_TRUE(buffer.add(chunk));
  ASSERT_TRUE(buffer.end_line());
  using ::testing::Pair;
  EXPECT_THAT(lines, ::testing::ElementsAre(Pair("abcd", false), Pair("1234", true), Pair("z", false)));
}

}  // namespace
}  // namespace otium::backend
