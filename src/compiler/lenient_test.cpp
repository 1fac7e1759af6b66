#include <gtest/gtest.h>

#include <string>

#include "compiler/compiler.h"
#include "plan/evaluate.h"

namespace otium::compiler {
namespace {

Compilation compile_with_output(const std::string& output) {
  static const plan::Catalog catalog = plan::example_catalog();
  return compile(
      "name: a\nnodes:\n  a:\n    target: {product: otium-small}\n"
      "    body: {messages: [{role: user, content: hi}]}\n    output: " +
          output + "\n",
      &catalog);
}

// Gives the output of an answer as JSON, or "rejected".
auto judge_under(const std::string& validator, const std::string& key = "lenient") {
  return [plan = compile_with_output("{" + key + ": true, validators: [" + validator + "]}").plan](
             std::string_view answer) {
    const auto output = plan::judge_text(plan->steps.front(), {Json(), {}, expr::Assets()}, answer);
    return output ? output->dump() : "rejected";
  };
}

TEST(Lenient, IgnoresCaseAndTheMarksAroundAChoice) {
  const auto judge = judge_under("{type: one_of, values: [refund, U.S., us, US, élevé, 5, C, C*]}");
  for (const char* answer : {"Refund", "REFUND.", "\"refund\"", "**Refund**.", "“_refund._”", "`refund`\n"})
    EXPECT_EQ(judge(answer), "\"refund\"") << answer;
  EXPECT_EQ(judge("*u.s.*"), "\"U.S.\"");
  EXPECT_EQ(judge("US."), "\"US\"");
  EXPECT_EQ(judge("« Élevé »"), "\"élevé\"");
  EXPECT_EQ(judge("5."), "5");
  for (const char* answer : {"Us", "c*", ".5", "-5", "not refund", "refund or us", "refund?", "\"\"", ""})
    EXPECT_EQ(judge(answer), "rejected") << answer;
}

TEST(Lenient, TakesTheOneJsonValueAmongProse) {
  const auto judge =
      judge_under("{type: json_schema, schema: {type: object, properties: {a: {type: string}}}}");
  EXPECT_EQ(judge("Sure [1]! It's {so to speak}:\n```json\n{\"a\": \"}\\\"{\"}\n```\nBye."),
            R"({"a":"}\"{"})");
  for (const char* answer : {R"({"a": "x"} or {"a": "y"})", R"(So: {"b": {"a": "x"}, "c":)",
                             R"(So: {"b": {"a": "x"},})", R"(So: [{"a": "x"}])", R"(So: {"a": 1})", "none"})
    EXPECT_EQ(judge(answer), "rejected") << answer;

  const auto score = judge_under("{type: json_schema, schema: {type: number}}");
  EXPECT_EQ(score("The score is **7.5**."), "7.5");
  for (const char* answer : {"7 out of 10", "1,000", "7/10", "GPT-4"})
    EXPECT_EQ(score(answer), "rejected") << answer;
}

TEST(Lenient, RespellsOnlyTheValuesOfAnEnum) {
  const auto judge = judge_under(
      "{type: json_schema, schema: {properties: {k: {items: {enum: [low, Ab, aB]}}, t: {type: string}}}}");
  EXPECT_EQ(judge(R"({"k": ["LOW", "Ab"], "t": "LOW"})"), R"({"k":["low","Ab"],"t":"LOW"})");
  EXPECT_EQ(judge(R"({"k": ["ab"]})"), "rejected");
  EXPECT_EQ(judge_under("{type: json_schema, schema: {enum: [low, high]}}")("Low."), "\"low\"");
}

TEST(Constrain, TakesAValueBareOrWrapped) {
  const auto judge = judge_under("{type: one_of, values: [fee, 2]}", "constrain");
  EXPECT_EQ(judge("fee"), "\"fee\"");
  EXPECT_EQ(judge(R"({"answer": "2"})"), "2");
  EXPECT_EQ(judge(R"({"answer": "Fee"})"), "rejected");
}

TEST(Constrain, IsAFindingWithoutChoices) {
  EXPECT_FALSE(compile_with_output("{constrain: true}").plan);
  EXPECT_FALSE(compile_with_output("{constrain: true, validators: [{type: json_schema, schema: {}}]}").plan);
  EXPECT_FALSE(compile_with_output("{lenient: true, validators: [{type: length, max: 1}]}").plan);
  EXPECT_TRUE(compile_with_output("{constrain: false, lenient: false}").plan);
}

}  // namespace
}  // namespace otium::compiler
