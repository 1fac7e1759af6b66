// What compiled steps do with an item's values and a model's answers.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "compiler/compiler.h"
#include "plan/evaluate.h"
#include "plan/prefixes.h"

namespace otium::compiler {
namespace {

const StepResult pruned{StepStatus::skipped, Reason::guard_false};
const StepResult failed{StepStatus::failed, Reason::invalid_output};

Json json(std::string_view text) { return parse_json(text).value(); }
StepResult succeeded(std::string_view output) { return {StepStatus::succeeded, Reason::ok, json(output)}; }

// One step, which may read the steps `a` and `b` and three assets.
class Trial {
 public:
  explicit Trial(std::string_view fields) {
    const std::string document = fmt::format(R"(name: trial
assets: {{ tone: {{}}, policy: {{ key: topic }}, terms: {{ key: country, on_missing: fail }} }}
tools: {{ endpoint: crm }}
nodes:
  a: {{ external: {{}} }}
  b: {{ external: {{}} }}
  tried: {{ {} }})",
                                             fields);
    const Compilation compilation = compile(document, nullptr);
    if (!compilation.plan) throw std::invalid_argument(format_finding(compilation.findings[0], "", document));
    step = compilation.plan->steps.back();
  }

  static Trial saying(std::string_view messages) {
    return Trial(fmt::format("target: {{ product: p }}, body: {{ messages: [{}] }}", messages));
  }

  static Trial judged_by(std::string_view validators) {
    return Trial(
        fmt::format("target: {{ product: p }}, body: {{ messages: [{{ role: user, content: Hi }}] }}, "
                    "output: {{ validators: [{}] }}",
                    validators));
  }

  Trial& given(std::string_view input, StepResult a = {}, StepResult b = {}) {
    input_ = json(input);
    results_ = {std::move(a), std::move(b), {}};
    return *this;
  }

  // The request of each task, or why there is none.
  std::string requests() const {
    const auto elements = plan::decide(step, scope());
    if (!elements) return described(elements.error());
    std::string all;
    for (int i = 0; i < (step.gives_list() ? std::ssize(*elements) : 1); ++i) {
      expr::Scope task = scope();
      const Json each = step.gives_list() ? (*elements)[i] : Json();
      task.each_value = step.gives_list() ? &each : nullptr;
      task.each_index = i;
      if (const auto prefix = plan::inspect(step, task); !prefix) return described(prefix.error());
      all += plan::render(step, task).dump();
    }
    return all;
  }

  std::size_t fixed_bytes() const { return plan::inspect(step, scope()).value().fixed_bytes; }
  plan::Prefixes prefixes() const { return plan::prefixes_of(step, scope()); }
  std::string answer(std::string_view text) const { return described(plan::judge_text(step, scope(), text)); }
  std::string value(std::string_view text) const {
    return described(plan::judge_value(step, scope(), json(text)));
  }

  plan::Step step;

 private:
  expr::Scope scope() const { return {input_, results_, assets_}; }

  static std::string described(const plan::Obstacle& obstacle) {
    return fmt::format("{}, {}: {}", name_of(obstacle.status), name_of(obstacle.reason), obstacle.detail);
  }

  static std::string described(const std::expected<Json, plan::Verdicts>& judged) {
    if (judged) return judged->dump();
    std::string all;
    for (const auto& [code, pointer, expected] : judged.error())
      all += fmt::format("<{}{}: {}>", code, pointer, expected);
    return all;
  }

  Json input_;
  std::vector<StepResult> results_{3};
  expr::Assets assets_{
      {"tone", "Be ${warm}."},
      {"policy", expr::KeyedAsset{{"late", "Resend."}, {"torn", "Refund."}, {"7", "Seven."}}},
      {"terms", expr::KeyedAsset{{"de", "AGB"}}}};
};

using testing::StartsWith;

TEST(Request, KeepsTheTypeOfALoneBindingOutsideMessageText) {
  Trial trial(R"(target: { product: p }, body: { seed: "${input.n}", user: "u${input.n}", temperature: 0.70,
      stop: ["${input.list}"], messages: [{ role: user, content: "${input.list}" }, { role: user, content: 1.10 }] })");
  EXPECT_EQ(trial.given(R"({"n": 9007199254741001, "list": [1, "a"]})").requests(),
            R"({"seed":9007199254741001,"user":"u9007199254741001","temperature":0.70,"stop":[[1,"a"]],)"
            R"("messages":[{"role":"user","content":"[1,\"a\"]"},{"role":"user","content":"1.10"}]})");
}

TEST(Request, LeavesOutMessagesAndSectionsWhoseConditionIsFalse) {
  Trial trial = Trial::saying(R"({ role: system, when: has(input.vip), content: "${input.vip}" },
      { role: user, content: [{ text: A }, { text: "${nodes.a.output}", when: has(nodes.a.output) }, { text: C }] })");
  EXPECT_EQ(trial.given("{}", pruned).requests(), R"({"messages":[{"role":"user","content":"AC"}]})");
  EXPECT_EQ(trial.given(R"({"vip": "Gold"})", succeeded(R"("B")")).requests(),
            R"({"messages":[{"role":"system","content":"Gold"},{"role":"user","content":"ABC"}]})");
}

TEST(Request, FillsContentParts) {
  Trial trial = Trial::saying(R"({ role: user, content: [{ text: "${input.n}" }, { text: "?" },
      { type: image_url, image_url: { url: "${input.url}" } }, { type: text, text: "${input.n}" }] })");
  EXPECT_EQ(trial.given(R"({"n": 1, "url": "data:,"})").requests(),
            R"({"messages":[{"role":"user","content":[{"type":"text","text":"1?"},)"
            R"({"type":"image_url","image_url":{"url":"data:,"}},{"type":"text","text":"1"}]}]})");
}

TEST(Request, LooksUpAssets) {
  Trial trial(
      R"(external: { request: "${assets.tone} ${assets.policy[input.topic]} ${assets.terms[input.land]}" })");
  EXPECT_EQ(trial.given(R"({"topic": 7, "land": "de"})").requests(), R"("Be ${warm}. Seven. AGB")");
  EXPECT_EQ(trial.given(R"({"topic": "odd", "land": "de"})").requests(),
            "skipped, guard_false: assets.policy has no text for input.topic");
  EXPECT_EQ(trial.given(R"({"topic": "late", "land": "fr"})").requests(),
            "failed, missing_asset_key: assets.terms has no text for input.land");
  EXPECT_EQ(trial.given(R"({"land": "de"})").requests(), "failed, missing_binding: input.topic has no value");

  Trial guarded("when: input.land in assets.terms, external: {}");
  EXPECT_EQ(guarded.given(R"({"land": "de"})").requests(), "{}");
  EXPECT_THAT(guarded.given(R"({"land": "fr"})").requests(), StartsWith("skipped, guard_false"));
}

TEST(Request, HasAFixedStartUpToTheItemsOwnText) {
  Trial trial = Trial::saying(
      R"({ role: user, content: "On ${input.topic}: ${assets.policy[input.topic]} ${input.text}" })");
  EXPECT_EQ(trial.given(R"({"topic": "late", "text": "one"})").fixed_bytes(),
            std::string_view("On late: Resend. ").size());
}

TEST(Request, SharesPrefixesAsFarAsItsTextIsTheSame) {
  Trial trial = Trial::saying(R"({ role: user, content: "Read: ${input.topic} ${input.text}" })");
  const auto prefixes = [&](const std::string& topic, const std::string& text) {
    return trial.given(Json::object({{"topic", topic}, {"text", text}}).dump()).prefixes();
  };
  const auto bytes_shared = [](const plan::Prefixes& one, const plan::Prefixes& other) {
    const std::size_t count = plan::count_shared(one, other);
    return count == 0 ? 0 : one[count - 1].bytes;
  };
  const std::string start(1024, 'a');
  const plan::Prefixes first = prefixes(start + "one", std::string(500, 'q'));
  EXPECT_EQ(bytes_shared(first, prefixes(start + "two", std::string(500, 'q'))), 1030);
  EXPECT_EQ(bytes_shared(first, prefixes(start + "one", std::string(400, 'q'))), 1034 + 384);
  EXPECT_EQ(bytes_shared(first, prefixes("b" + start, "")), 0);
  EXPECT_THAT(prefixes("short", "too"), testing::IsEmpty());
  EXPECT_EQ(prefixes(std::string(5'000'000, 'a'), "").size(), plan::most_prefixes);
}

TEST(Decision, PassesSkipsAndFailuresDown) {
  Trial both(R"(external: { request: "${nodes.a.output}${nodes.b.output}" })");
  EXPECT_EQ(both.given("{}", pruned, succeeded("1")).requests(),
            "skipped, upstream_skipped: it needs nodes.a, which was skipped");
  EXPECT_EQ(both.given("{}", pruned, failed).requests(),
            "skipped, upstream_failed: it depends on nodes.b, which did not succeed");
  EXPECT_THAT(both.given("{}", {StepStatus::skipped, Reason::upstream_failed}, succeeded("1")).requests(),
              StartsWith("skipped, upstream_failed"));

  Trial follower("after: [a], external: {}");
  EXPECT_EQ(follower.given("{}", pruned).requests(), "{}");
  EXPECT_THAT(follower.given("{}", failed).requests(), StartsWith("skipped, upstream_failed"));
}

TEST(Decision, DoesNotNeedWhatItDoesNotEvaluate) {
  Trial join(
      R"(when: has(nodes.a.output) && nodes.a.output.ok || nodes.b.output.ok, external: { request: "${nodes.a.status}" })");
  const StepResult ok = succeeded(R"({"ok": true})");
  EXPECT_EQ(join.given("{}", ok, failed).requests(), R"("succeeded")");
  EXPECT_EQ(join.given("{}", failed, ok).requests(), R"("failed")");
  EXPECT_THAT(join.given("{}", pruned, succeeded("{}")).requests(), StartsWith("skipped, guard_false"));
  EXPECT_THAT(join.given("{}", pruned, pruned).requests(), StartsWith("skipped, upstream_skipped"));
  EXPECT_THAT(join.given("{}", pruned, failed).requests(), StartsWith("skipped, upstream_failed"));
}

TEST(Decision, SplitsAListIntoTasks) {
  Trial single(
      R"(for_each: { in: input.l, max: 3 }, tool: { name: t, args: ["${each.index}", "${each.value}"] })");
  EXPECT_EQ(single.given(R"({"l": ["x", {}, 3]})").requests(), R"([0,"x"][1,{}][2,3])");
  EXPECT_EQ(single.given(R"({"l": []})").requests(), "");
  EXPECT_EQ(single.given(R"({"l": [1, 2, 3, 4]})").requests(),
            "failed, too_many_elements: input.l has 4 elements, and for_each.max is 3");
  EXPECT_EQ(single.given(R"({"l": "abc"})").requests(), "failed, missing_binding: input.l is not a list");

  Trial chunked(R"(for_each: { in: input.l, max: 5, chunk: 2 }, tool: { name: t, args: "${each.value}" })");
  EXPECT_EQ(chunked.step.max_tasks, 3);
  EXPECT_EQ(chunked.given(R"({"l": [1, 2, 3, 4, 5]})").requests(), "[1,2][3,4][5]");
}

TEST(Validator, JsonSchemaFindsTheJsonInAnAnswer) {
  const Trial trial = Trial::judged_by("{ type: json_schema, schema: { type: object } }");
  for (const char* answer : {R"( {"n": 2} )", "```json\n{\"n\": 2}\n```", "```JSON\r\n{\"n\": 2}\r\n```\r\n",
                             "```\n{\"n\":2}\n```", "```json{\"n\":2}```", "````json\n{\"n\":2}\n````",
                             "\n<think>hm ```</think>\n\n```json\n{\"n\":2}\n```"}) {
    EXPECT_EQ(trial.answer(answer), R"({"n":2})") << answer;
  }
  EXPECT_EQ(trial.answer("```json\n{\"md\": \"```c\\nx\\n```\"}\n```"), R"({"md":"```c\nx\n```"})");
  EXPECT_EQ(trial.answer(R"({"t": "<think>x</think>", "n": 0.70})"), R"({"t":"<think>x</think>","n":0.70})");
  for (const char* answer :
       {"Sure!", "Here: {}", "{} {}", "<think>never ends {}", "```", "``````", R"({"colour":"gre)"}) {
    EXPECT_EQ(trial.answer(answer), "<invalid_json: one JSON value and nothing else>") << answer;
  }
}

TEST(Validator, JsonSchemaNamesThePlaceAndNeverTheValue) {
  const Trial trial =
      Trial::judged_by("{ type: json_schema, schema: { properties: { l: { items: { enum: [a, b] } } } } }");
  EXPECT_EQ(trial.answer(R"({"l": ["a", "secret"]})"), R"(<json_schema/l/1: one of "a" or "b">)");
}

TEST(Validator, TextIsKeptAsItIsButForItsThinking) {
  EXPECT_EQ(Trial::judged_by("").answer("<think>hm</think>\n```c\nx\n```\n"), R"("```c\nx\n```\n")");
}

TEST(Validator, RegexLooksForAMatch) {
  const Trial trial = Trial::judged_by(R"({ type: regex, pattern: 'R-\d+' })");
  EXPECT_EQ(trial.answer("See R-12."), R"("See R-12.")");
  EXPECT_EQ(trial.answer("<think>R-12</think>No."), R"(<regex: text that matches R-\d+>)");
}

TEST(Validator, OneOfGivesTheValue) {
  const Trial trial = Trial::judged_by("{ type: one_of, values: [yes, no, 3] }");
  EXPECT_EQ(trial.answer(" no\n"), R"("no")");
  EXPECT_EQ(trial.answer("```\nyes\n```"), R"("yes")");
  EXPECT_EQ(trial.answer("```yes```"), R"("yes")");
  EXPECT_EQ(trial.answer("3"), "3");
  EXPECT_EQ(trial.answer("Yes."), "<one_of: exactly one of: yes, no, 3>");
}

TEST(Validator, LengthCountsCharacters) {
  const Trial trial = Trial::judged_by("{ type: length, min: 2, max: 3 }");
  EXPECT_EQ(trial.answer("äö😀"), R"("äö😀")");
  EXPECT_EQ(trial.answer("😀"), "<length: at least 2 characters>");
  EXPECT_EQ(trial.answer("abcd"), "<length: at most 3 characters>");
}

TEST(Validator, ExprWaitsForTheOthersAndNeedsWhatItReads) {
  Trial trial =
      Trial::judged_by(R"({ type: expr, that: output.sum <= nodes.a.output, message: a sum within the limit },
      { type: json_schema, schema: { required: [sum] } }, { type: expr, that: output.sum > 0 })");
  trial.given("{}", succeeded("10"));
  EXPECT_EQ(trial.answer(R"({"sum": 10})"), R"({"sum":10})");
  EXPECT_EQ(trial.answer(R"({"sum": 11})"), "<expr: a sum within the limit>");
  EXPECT_EQ(trial.answer(R"({"sum": 0})"), "<expr: output.sum > 0>");
  EXPECT_THAT(trial.answer("{}"), testing::MatchesRegex("<json_schema[^<]*sum[^<]*"));
  EXPECT_THAT(trial.given("{}", failed).requests(), StartsWith("skipped, upstream_failed"));
}

TEST(Validator, JudgesAToolsOrAPersonsValue) {
  const Trial trial("external: {}, output: { validators: [{ type: one_of, values: [approve, true] }] }");
  EXPECT_EQ(trial.value(R"("approve")"), R"("approve")");
  EXPECT_EQ(trial.value("true"), "true");
  EXPECT_THAT(trial.value(R"({"approve": true})"), StartsWith("<one_of"));
}

TEST(ResponseSchema, IsAskedForInlinedUnlessTheBodyHasItsOwnFormat) {
  EXPECT_EQ(Trial::judged_by(R"({ type: json_schema, schema: { $defs: { n: { type: number } },
                properties: { z: { $ref: "#/$defs/n" }, a: { type: string } } } })")
                .step.response_schema.value()
                .dump(),
            R"({"properties":{"z":{"type":"number"},"a":{"type":"string"}}})");
  EXPECT_FALSE(Trial(R"(target: { product: p }, output: { validators: [{ type: json_schema, schema: {} }] },
      body: { response_format: { type: json_object }, messages: [{ role: user, content: Hi }] })")
                   .step.response_schema);
}

}  // namespace
}  // namespace otium::compiler
