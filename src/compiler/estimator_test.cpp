#include "estimate/estimator.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "compiler/compiler.h"
#include "estimate/tokens.h"

// These stand with the compiler, since they start from documents.
namespace otium::estimate {
namespace {

using testing::ElementsAre;

std::string asking(std::string_view content) {
  return fmt::format("target: {{product: otium-small}}, body: {{messages: [{{role: user, content: {}}}]}}",
                     content);
}

Json json(std::string_view text) { return parse_json(text).value(); }

Totals totals_of(const std::string& nodes, const RunSoFar& run) {
  const compiler::Compilation compiled = compiler::compile("name: a\nnodes:\n" + nodes, nullptr);
  if (!compiled.plan) throw std::invalid_argument(compiled.findings.front().message);
  const plan::Catalog catalog = plan::example_catalog();
  const expr::Assets assets;
  Estimator estimator(*compiled.plan, assets, catalog, catalog.prices("24h"));
  estimator.add(run);
  return estimator.totals();
}

std::vector<std::int64_t> calls_in(const Totals& totals) {
  std::vector<std::int64_t> calls;
  calls.reserve(totals.steps.size());
  for (const StepTotals& step : totals.steps) calls.push_back(step.calls);
  return calls;
}

TEST(Estimator, CountsAnAttachmentAsWhatItIs) {
  const auto tokens_with = [](std::string_view type, std::string_view key) {
    const Json part = Json::object({{"type", type}, {std::string(key), std::string(400'000, 'A')}});
    const Json message = Json::object({{"content", Json::array({part})}});
    return request_tokens(Json::object({{"messages", Json::array({message})}}));
  };
  EXPECT_EQ(tokens_with("image_url", "image_url"), tokens_of_image + 4);
  EXPECT_EQ(tokens_with("input_image", "image_url"), tokens_of_image + 4);
  EXPECT_EQ(tokens_with("input_file", "file_data"), 4004);
  EXPECT_GT(tokens_with("text", "text"), 100'000);
  EXPECT_GT(tokens_with("image_url", "text"), 100'000);
}

TEST(Estimator, GuessesAnImageInATemplateAsAnImage) {
  for (const std::string& url : {std::string("${input.photo}"), std::string(100'000, 'A')}) {
    const std::string step = asking("[{type: image_url, image_url: {url: '" + url + "'}}]");
    const auto plan = compiler::compile("name: a\nnodes: {s: {" + step + "}}", nullptr).plan;
    EXPECT_NEAR(plan->steps[0].estimate.tokens_in, tokens_of_image, 20);
  }
}

TEST(Estimator, LeavesOutOnlyWhatTheItemAloneRulesOut) {
  const auto calls_when = [](std::string_view condition) {
    const Json input = json(R"({"vip": false})");
    const std::string nodes =
        fmt::format("  a: {{{}}}\n  b: {{when: '{}', {}}}\n  c: {{{}}}", asking("hi"), condition,
                    asking("'${nodes.a.output}'"), asking("'${nodes.b.output}'"));
    return calls_in(totals_of(nodes, {input}));
  };
  for (const char* ruled_out : {"input.vip == true", R"(nodes.a.output == "y" && input.vip)",
                                R"(!(nodes.a.output == "y" || input.vip == false))"}) {
    EXPECT_THAT(calls_when(ruled_out), ElementsAre(1, 0, 0)) << ruled_out;
  }
  for (const char* possible :
       {"input.vip == false", R"(nodes.a.output == "y")", R"(input.vip || nodes.a.output == "y")",
        R"(has(nodes.a.output) && nodes.a.output == "y")", R"(nodes.a.status == "failed")"}) {
    EXPECT_THAT(calls_when(possible), ElementsAre(1, 1, 1)) << possible;
  }
}

TEST(Estimator, PutsTheOutputOfAnEndedStepIntoLaterRequests) {
  const std::string nodes = fmt::format("  a: {{{}}}\n  b: {{when: 'nodes.a.output != \"no\"', {}}}",
                                        asking("hi"), asking("'${nodes.a.output}'"));
  const auto after = [&](StepResult first) {
    const Json input = Json::object();
    const std::vector<StepResult> results{std::move(first), {}};
    return totals_of(nodes, {input, results});
  };
  const Totals totals = after({StepStatus::succeeded, Reason::ok, std::string(40'000, 'y')});
  EXPECT_THAT(calls_in(totals), ElementsAre(0, 1));
  EXPECT_EQ(totals.carried_steps, 1);
  EXPECT_NEAR(totals.steps[1].input_tokens, 10'000, 10);
  EXPECT_EQ(after({StepStatus::succeeded, Reason::ok, "no"}).p95_cost, Money{});
  EXPECT_EQ(after({StepStatus::failed, Reason::invalid_output}).p95_cost, Money{});
}

TEST(Estimator, CountsTheElementsThatAreLeftOfAKnownList) {
  const std::string nodes = fmt::format(
      "  a: {{for_each: {{in: input.list, max: 50}}, estimate: {{tokens_out: 100}}, {}}}\n  b: {{{}}}",
      asking("'${each.value}'"), asking("'all ${nodes.a.output}'"));
  const Json input = json(R"({"list": ["p", "q", "r"]})");
  const auto with_second = [&](const StepResult& second) {
    return totals_of(nodes, {input, {}, [&](int, int element) {
                               return element == 1 ? std::optional(second) : std::nullopt;
                             }});
  };
  EXPECT_THAT(calls_in(totals_of(nodes, {input})), ElementsAre(3, 1));
  const Totals totals = with_second({StepStatus::succeeded, Reason::ok, std::string(4000, 'y')});
  EXPECT_THAT(calls_in(totals), ElementsAre(2, 1));
  EXPECT_NEAR(totals.steps[1].input_tokens, 100 + 1000 + 100, 15);
  EXPECT_THAT(calls_in(with_second({StepStatus::failed, Reason::invalid_output})), ElementsAre(2, 0));
}

TEST(Estimator, TakesAListThatAnAnswerDecidesToBeHalfItsLimit) {
  const std::string nodes = fmt::format(
      "  a: {{output: {{validators: [{{type: json_schema, schema: {{type: array}}}}]}}, {}}}\n"
      "  b: {{for_each: {{in: nodes.a.output, max: 10}}, output: {{on_invalid: {{retry: 0}}}}, {}}}",
      asking("hi"), asking("'about ${each.value}'"));
  const Json input = Json::object();
  const StepTotals list = totals_of(nodes, {input}).steps[1];
  EXPECT_EQ(list.calls, 5);
  EXPECT_EQ(list.p95_cost, list.p50_cost * 2);
}

TEST(Estimator, BelievesDeclaredTokensUnlessTheRequestIsLonger) {
  const std::string nodes =
      "  a: {estimate: {tokens_in: 500, tokens_out: 1}, " + asking("'${input.text}'") + "}";
  const auto tokens_for = [&](std::size_t bytes) {
    const Json input = Json::object({{"text", std::string(bytes, 'y')}});
    return totals_of(nodes, {input}).steps[0].input_tokens;
  };
  EXPECT_EQ(tokens_for(10), 500);
  EXPECT_NEAR(tokens_for(8000), 2000, 10);
}

}  // namespace
}  // namespace otium::estimate
