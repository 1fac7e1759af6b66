#include "compiler/compiler.h"

#include <algorithm>
#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/files.h"
#include "estimate/forecast.h"
#include "plan/evaluate.h"

namespace otium::compiler {
namespace {

using estimate::Forecast;
using testing::ElementsAre;

plan::Plan plan_of(const std::string& document) {
  const Compilation compilation = compile(document, nullptr);
  if (!compilation.plan) throw std::invalid_argument(format_finding(compilation.findings[0], "", document));
  return *compilation.plan;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

// `small` reads 1,000 tokens a second and writes 10, for $1 and $10 a million. `large` costs ten times that.
plan::Catalog round_catalog(Duration startup = 0s) {
  plan::Catalog catalog{.windows = {{"24h", 24h, "standard"}}};
  for (const auto& [name, nanos] : {std::pair{"small", 1'000'000'000L}, {"large", 10'000'000'000L}}) {
    catalog.products.push_back({.name = name,
                                .prices = {{"24h", {{nanos}, {10 * nanos}}}},
                                .input_tokens_per_second = 1000,
                                .output_tokens_per_second = 10,
                                .startup = startup});
  }
  return catalog;
}

Forecast forecast_of(const std::string& nodes, Duration startup = 0s) {
  const plan::Catalog catalog = round_catalog(startup);
  return estimate::forecast(plan_of("name: a\ntools: { endpoint: crm }\nnodes:\n" + nodes), catalog,
                            catalog.prices("24h"));
}

// One attempt costs $0.002 and takes 11 seconds.
// NOLINTBEGIN(bugprone-throwing-static-initialization): only an allocation can fail
const std::string model =
    "target: { product: small }, estimate: { tokens_in: 1000, tokens_out: 100 }, "
    "body: { messages: [{ role: user, content: Hi }] }";

const std::string two_steps = R"(name: two
schemas: { reply: { type: object } }
nodes:
  first:
    target: { product: small }
    estimate: { tokens_in: 10 }
    body: { temperature: 0.7, messages: [{ role: user, content: Hello }] }
    output:
      validators: [{ type: json_schema, schema: { $ref: "#/schemas/reply" } }]
      on_invalid: { retry: 1 }
  second: { external: { request: "${nodes.first.output}" } }
)";
// NOLINTEND(bugprone-throwing-static-initialization)

TEST(Plan, PutsEachStepAfterThoseThatItReads) {
  const plan::Plan plan = plan_of(R"(name: a
nodes:
  last: { after: [middle], external: { request: "${nodes.first.output}" } }
  total: { scope: set, after: [last], external: { request: "${set.nodes.middle.outputs}" } }
  middle: { when: nodes.first.status == "failed", external: {} }
  first: { external: {} })");
  EXPECT_EQ(plan.asset_bundle, "a");
  const auto key = [](const char* name) { return testing::Field(&plan::Step::key, name); };
  ASSERT_THAT(plan.steps, ElementsAre(key("first"), key("middle"), key("last"), key("total")));
  EXPECT_THAT(plan.steps[2].upstream, ElementsAre(0, 1));
  EXPECT_EQ(plan.steps[2].depth, 2);
  EXPECT_THAT(plan.steps[3].upstream, ElementsAre());
  EXPECT_THAT(plan.steps[3].gathers, ElementsAre(1, 2));
  EXPECT_THAT(plan.gathered, ElementsAre(1));
}

TEST(Plan, NamesWhereAnInputBreaksItsSchema) {
  const plan::Plan plan =
      plan_of(two_steps + "input: { schema: { properties: { stars: { type: integer } } } }");
  EXPECT_EQ(plan::check_input(plan, Json::object({{"stars", 4}})), std::nullopt);
  EXPECT_EQ(plan::check_input(plan, Json::object({{"stars", "four"}})), "input/stars: expected an integer");
}

TEST(Digest, IgnoresCommentsLayoutAndLineEnds) {
  const std::string digest =
      plan_of("name: a\nnodes:\n  s:\n    external:\n      request: |\n        x\n        y\n").digest;
  EXPECT_EQ(
      plan_of(
          "\uFEFF# Hi\r\nname: 'a'\r\nnodes:\r\n s:\r\n  external:\r\n   request: |\r\n    x\r\n    y\r\n")
          .digest,
      digest);
  EXPECT_EQ(plan_of("{\n\t\"name\": \"a\", \"nodes\": {\"s\": {\"external\": {\"request\": \"x\\ny\\n\"}}}}")
                .digest,
            digest);
  EXPECT_NE(plan_of(replaced(two_steps, "0.7", "0.70")).digest, plan_of(two_steps).digest);
  EXPECT_NE(plan_of(replaced(two_steps, "0.7", "'0.7'")).digest, plan_of(two_steps).digest);
}

TEST(Digest, OfAStepChangesOnlyWithItsRequest) {
  const auto after_edit = [](std::string_view from, std::string_view to) {
    return plan_of(replaced(two_steps, from, to)).steps[0].request_digest;
  };
  const std::uint64_t digest = plan_of(two_steps).steps[0].request_digest;
  EXPECT_EQ(after_edit("retry: 1", "retry: 5"), digest);
  EXPECT_EQ(after_edit("tokens_in: 10", "tokens_in: 99"), digest);
  EXPECT_EQ(after_edit("first.output", "first.status"), digest);
  EXPECT_NE(after_edit("Hello", "Hi"), digest);
  EXPECT_NE(after_edit("small", "large"), digest);
}

TEST(Reuse, IsAnyByDefaultOnlyAtTemperatureZero) {
  const auto reuse_of = [](std::string_view temperature) {
    return plan_of(replaced(two_steps, "0.7", temperature)).steps[0].reuse;
  };
  EXPECT_EQ(reuse_of("0.7"), plan::Reuse::item);
  EXPECT_EQ(reuse_of("0"), plan::Reuse::any);
  EXPECT_EQ(reuse_of("0.0"), plan::Reuse::any);
}

TEST(Forecast, CountsEveryAllowedAttemptAtP95) {
  const Forecast one = forecast_of(
      "  s: { " + model + ", output: { on_invalid: { retry: 2, fallback: { product: large, retry: 1 } } } }",
      60s);
  EXPECT_EQ(one.p50_cost.dollars(), "0.002");
  EXPECT_EQ(one.p95_cost.dollars(), "0.046");
  EXPECT_EQ(one.p50_duration, 60s + 11s);
  EXPECT_EQ(one.p95_duration, 60s + 5 * 3 * 11s);
  EXPECT_FALSE(one.guessed);
}

TEST(Forecast, FollowsTheLongestChainWithAndWithoutParks) {
  const Forecast whole = forecast_of(R"(
  start: { tool: { name: t }, estimate: { p50: 2s, p95: 10s } }
  slow: { after: [start], tool: { name: t, timeout: 5m } }
  park: { after: [start], external: { timeout: 12h }, estimate: { p50: 1h } }
  end: { after: [slow, park], tool: { name: t }, estimate: { p50: 1s, p95: 20s } })");
  EXPECT_THAT(whole.critical_path, ElementsAre("start", "park", "end"));
  EXPECT_EQ(whole.p50_duration, 2s + 1h + 1s);
  EXPECT_EQ(whole.p95_duration, 10s + 12h + 20s);
  EXPECT_EQ(whole.p95_execution, 10s + 5min + 20s);
  EXPECT_EQ(whole.p95_cost.dollars(), "0.006");
}

TEST(Forecast, PricesListsByTheirLimitAndSetStepsOnce) {
  const Forecast whole =
      forecast_of("  total: { scope: set, " + model + " }\n" +
                  "  each: { for_each: { in: input.l, max: 20, chunk: 2 }, " + model + " }");
  EXPECT_EQ(whole.p50_cost.dollars(), "0.01");
  EXPECT_EQ(whole.p95_cost.dollars(), "0.02");
  EXPECT_EQ(whole.set_p95_cost.dollars(), "0.002");
  EXPECT_THAT(whole.critical_path, ElementsAre("each", "total"));
  EXPECT_EQ(whole.p50_duration, 22s);
}

TEST(Forecast, GuessesMissingTokenCountsFromTheRequest) {
  const std::string step =
      "  s: { target: { product: small }, body: { max_tokens: 40, messages: [{ role: user, content: " +
      std::string(4000, 'x') + " }] } }";
  const plan::Estimate estimate = plan_of("name: a\nnodes:\n" + step).steps[0].estimate;
  EXPECT_NEAR(estimate.tokens_in, 1000, 10);
  EXPECT_EQ(estimate.tokens_out, 40);
  EXPECT_TRUE(forecast_of(step).guessed);
}

TEST(Forecast, OfARandomGraphIsItsLongestChain) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    std::vector<Duration> ends;
    std::vector<std::string> lines;
    for (unsigned step = 0; step < (seed == 0 ? 256 : 12); ++step) {
      std::string after;
      Duration start{};
      for (int edge = 0; edge < 2 && step > 0; ++edge) {
        const unsigned before = random() % step;
        after += fmt::format("s{},", before);
        start = std::max(start, ends[before]);
      }
      const unsigned seconds = 1 + random() % 100;
      ends.push_back(start + seconds * 1s);
      lines.push_back(
          fmt::format("  s{}: {{ after: [{}], tool: {{ name: t, timeout: {}s }} }}\n", step, after, seconds));
    }
    std::ranges::shuffle(lines, random);
    std::string nodes;
    for (const std::string& line : lines) nodes += line;
    EXPECT_EQ(forecast_of(nodes).p95_duration, std::ranges::max(ends)) << nodes;
  }
}

TEST(Report, DrawsTheGraph) {
  const Compilation compilation = compile(R"(name: a
nodes:
  find: { tool: { name: "<b>", endpoint: crm } }
  end: { when: has(nodes.find.output), external: {} })",
                                          nullptr);
  const Json json = report(compilation, round_catalog(), true);
  EXPECT_EQ(json["mermaid"].text(),
            "flowchart TD\n  n0[[\"find<br/>#60;b#62;\"]]\n  n1([\"end<br/>external\"])\n  n0 -.-> n1\n");
  EXPECT_EQ(json["plan"]["nodes"].at(1)["upstream"].dump(), R"(["find"])");
  EXPECT_EQ(json["summary"]["p95_duration_seconds"].dump(), "43230");
  EXPECT_EQ(json["summary"]["cost_per_10k_usd"].dump(), "20");
}

// Work that grew with schema times paths would take minutes here.
TEST(Compile, ChecksThousandsOfPathsAgainstThousandsOfNames) {
  std::string properties;
  std::string names;
  std::string bindings;
  for (int i = 0; i < 5000; ++i) {
    properties += fmt::format("f{}: {{}}, ", i);
    names += fmt::format("'f{}', ", i);
    bindings += fmt::format("${{input.f{}}}", i);
  }
  const Compilation compilation = compile(fmt::format(R"(name: wide
input: {{ schema: {{ properties: {{ {0} pick: {{ enum: [{1}] }} }} }} }}
nodes:
  s:
    when: input.pick in [{1} 'odd']
    external: {{ request: "{2}" }})",
                                                      properties, names, bindings),
                                          nullptr);
  ASSERT_EQ(compilation.findings.size(), 1);
  EXPECT_THAT(compilation.findings[0].message, testing::StartsWith(R"(input.pick is never "odd")"));
}

TEST(Compile, GivesAPlanOrAPlacedErrorWhateverIsCutOut) {
  const plan::Catalog catalog = plan::example_catalog();
  for (const char* file : {"examples/refund/refund.yaml", "examples/minutes/minutes.yaml"}) {
    const std::string whole = read_whole_file(file).value();
    for (unsigned seed = 0; seed < 150; ++seed) {
      std::mt19937 random(seed);
      const std::size_t start = random() % whole.size();
      const std::string document = std::string(whole).erase(start, 1 + random() % 40);
      const Compilation compilation = compile(document, &catalog);
      ASSERT_NE(report(compilation, catalog, true)["ok"].is_true(), has_errors(compilation.findings))
          << document;
      for (const Finding& finding : compilation.findings) {
        ASSERT_LE(finding.line, std::ranges::count(document, '\n') + 2) << document;
      }
    }
  }
}

}  // namespace
}  // namespace otium::compiler
