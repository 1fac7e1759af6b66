#include "testing/workflow_tests.h"

#include <gmock/gmock.h>

#include "base/files.h"

namespace otium::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// The manual's examples: a workflow and its tests, twice.
class WorkflowTests : public ::testing::Test {
 protected:
  WorkflowTests() {
    const std::string page = read_whole_file("docs/testing-workflows.md").value();
    for (auto start = page.find("```yaml\n"); start != std::string::npos;
         start = page.find("```yaml\n", start)) {
      start += 8;
      examples.push_back(page.substr(start, page.find("```", start) - start));
    }
  }

  static Result<Json> attempt(std::string_view document, std::string_view tests,
                              std::string_view filter = "") {
    return run_workflow_tests(document, tests, filter, plan::example_catalog()).transform(describe_cases);
  }

  static Json run(std::string_view document, std::string_view tests, std::string_view filter = "") {
    const Result<Json> report = attempt(document, tests, filter);
    if (!report) throw std::runtime_error(report.error().message);
    return *report;
  }

  static std::vector<std::string> failures(const Json& report) {
    std::vector<std::string> texts;
    for (const Json& test : report["cases"].elements()) {
      EXPECT_EQ(test["pass"].is_true(), test["failures"].elements().empty());
      for (const Json& failure : test["failures"].elements()) texts.emplace_back(failure.text());
    }
    return texts;
  }

  static std::string refund_case(const std::string& nodes, const std::string& expect) {
    return "assets: { policy: { delivery: Offer a new parcel. } }\ncases:\n- name: a\n"
           "  input: { text: Nothing came., order: 17 }\n"
           "  nodes: { <<: { sort: { output: delivery }, order: { output: { total: 40, lines: [a] } },\n"
           "                 draft: { output: Sorry. } }, " +
           nodes + " }\n  expect: { " + expect + " }";
  }

  std::vector<std::string> refund_failures(const std::string& nodes, const std::string& expect) const {
    return failures(run(examples.at(0), refund_case(nodes, expect)));
  }

  static std::string one_step(const std::string& more = "") {
    return "name: one\nnodes:\n  a:\n    target: { product: otium-small }\n"
           "    body: { messages: [{ role: user, content: Hello }] }\n    " +
           more;
  }

  std::vector<std::string> examples;
};

TEST_F(WorkflowTests, PassesTheExamplesOfTheManual) {
  const Json refund = run(examples.at(0), examples.at(1));
  EXPECT_THAT(failures(refund), IsEmpty());
  EXPECT_EQ(refund["passed"].integer(), 2);
  EXPECT_EQ(
      refund["cases"].at(0)["run"]["nodes"].at(2).dump(),
      R"({"key":"draft","status":"succeeded","reason":"ok","attempts":1,"prompt":"[system]\nOffer a new )"
      R"(parcel.\n[user]\nThe order came to 40. Nothing came.\n","output":"A new parcel is on its way."})");

  const Json digest = run(examples.at(2), examples.at(3));
  EXPECT_THAT(failures(digest), IsEmpty());
  EXPECT_EQ(digest["cases"].at(0)["run"]["custom_id"].text(), "$set");
  EXPECT_EQ(digest["cases"].at(0)["items"].at(1)["custom_id"].text(), "long");
  EXPECT_THAT(std::string(digest["cases"].at(0)["items"].at(1)["nodes"].at(0)["prompt"].text()),
              HasSubstr("=== element 1 ===\n[user]\nIs it true? A very long claim."));
}

TEST_F(WorkflowTests, PicksCasesByName) {
  const Json report = run(examples.at(0), examples.at(1), "large order");
  ASSERT_EQ(report["cases"].elements().size(), 1);
  EXPECT_EQ(report["cases"].at(0)["name"].text(), "a large order waits for a person");
}

TEST_F(WorkflowTests, SaysWhatDiffered) {
  EXPECT_THAT(
      refund_failures("",
                      "status: failed, outcome: node_failed, succeeded: [approve], attempts: { sort: 2 },"
                      "outputs: { sort: quality, order: { total: 41, tax: 0, lines: [] } },"
                      "prompts: { draft: { contains: refund, not_contains: [parcel, system] } }"),
      ElementsAre(
          "status: expected failed, got succeeded", "outcome: expected node_failed, got completed",
          "`sort` attempts: expected 2, got 1", R"(`sort` output: expected "quality", got "delivery")",
          "`order` output at /total: expected 41, got 40", "`order` output at /tax: expected 0, got nothing",
          R"(`order` output at /lines/0: expected nothing, got "a")",
          HasSubstr(R"(`draft` prompt: expected no "parcel", found it in "Offer a new parcel.)"),
          HasSubstr("expected it to contain \"refund\", got:\n[system]\nOffer a new parcel."),
          HasSubstr("`approve`: expected succeeded, got skipped (guard_false)")));
}

TEST_F(WorkflowTests, ShowsALongTextWhereItDiffers) {
  const std::string same(500, 'x');
  EXPECT_THAT(refund_failures("draft: { output: " + same + "left }", "outputs: { draft: " + same + "right }"),
              ElementsAre(::testing::ContainsRegex("expected \"…x+right\", got \"…x+left\"")));
}

TEST_F(WorkflowTests, FailsACaseThatRunsOutOfScript) {
  EXPECT_THAT(refund_failures("order: { output: { total: 500 } }", "status: partial"),
              ElementsAre(HasSubstr("`approve` ran without a script")));
  EXPECT_THAT(refund_failures("sort: { attempts: [{ output: what }] }", "status: partial"),
              ElementsAre("`sort` needs at least 2 attempts, but its script lists 1"));
  EXPECT_THAT(failures(run(examples.at(2),
                           "cases: [{ name: a, items: [{ lines: [a, b] }], nodes: { summary: "
                           "{ output: s }, claims: { elements: [{ output: y }] } } }]")),
              ElementsAre("item 1: `claims` needs at least 2 elements, but its script lists 1"));
}

TEST_F(WorkflowTests, ScriptsFailuresOfEveryKindOfStep) {
  EXPECT_THAT(refund_failures("order: { error: no such order }",
                              "failed: { order: tool_refused }, skipped: { draft: upstream_failed }"),
              IsEmpty());
  EXPECT_THAT(refund_failures("draft: { error: boom }", "failed: { draft: backend_error }"), IsEmpty());
  EXPECT_THAT(refund_failures("draft: { attempts: [{ error: 503 }, { output: b }] }",
                              "status: succeeded, attempts: { draft: 1 }"),
              IsEmpty());
  for (const auto& [script, code] : {std::pair{"output: Sor, truncated: true", "truncated"},
                                     {"refusal: No.", "refused"},
                                     {"output: null", "empty"}}) {
    EXPECT_THAT(refund_failures(std::string("draft: { ") + script + " }", "succeeded: draft"),
                ElementsAre(HasSubstr(std::string("got failed (invalid_output): ") + code)));
  }
}

TEST_F(WorkflowTests, ResumesAnExternalStepThroughItsValidators) {
  const std::string document =
      "name: ask\nnodes:\n  ask:\n    external: { request: { q: 1 }, timeout: 1h }\n"
      "    output: { validators: [{ type: json_schema, schema: { type: boolean } }] }";
  EXPECT_THAT(failures(run(document, R"(cases:
- { name: a, nodes: { ask: { output: true } }, expect: { outputs: { ask: true }, prompts: { ask: { contains: '{"q":1}' } } } }
- { name: b, nodes: { ask: { output: maybe } } })")),
              ElementsAre(HasSubstr("(external_timeout): its scripted answer was rejected: json_schema")));
}

TEST_F(WorkflowTests, KeepsTheSpellingOfAScriptedText) {
  const Json report = run(
      one_step(), "cases: [{ name: a, nodes: { a: { output: 0.70 } }, expect: { outputs: { a: 0.70 } } }]");
  EXPECT_THAT(failures(report), IsEmpty());
  EXPECT_EQ(report["cases"].at(0)["run"]["nodes"].at(0)["output"].text(), "0.70");
}

TEST_F(WorkflowTests, ScriptsWhatAShortcutLearns) {
  const std::string document = one_step(
      "output: { validators: [{ type: one_of, values: [yes, no] }] }\n"
      "    shortcut: { agreement: 0.9, draft: { product: otium-medium } }");
  const auto failures_with = [&](const std::string& script, const std::string& expect) {
    return failures(
        run(document, "cases: [{ name: a, nodes: { a: " + script + " }, expect: " + expect + " }]"));
  };
  EXPECT_THAT(failures_with("{ learned: no }", "{ learned: [a], outputs: { a: no }, attempts: { a: 0 } }"),
              IsEmpty());
  EXPECT_THAT(failures_with("{ output: yes }", "{ outputs: { a: yes }, attempts: { a: 1 } }"), IsEmpty());
  EXPECT_THAT(failures_with("{ output: yes }", "{ learned: [a] }"), ElementsAre(HasSubstr("learned")));
  EXPECT_THAT(failures_with("{ learned: maybe }", "{}"),
              ::testing::Contains(HasSubstr("its validators reject the `learned` answer")));
}

TEST_F(WorkflowTests, ShowsThePromptWithItsFeedback) {
  EXPECT_THAT(
      failures(run(one_step("output: { validators: [{ type: length, max: 2 }], "
                            "on_invalid: { retry: 1, feedback: true } }"),
                   "cases: [{ name: a, nodes: { a: { attempts: [{ output: long }, { output: ok }] } }, "
                   "expect: { prompts: { a: { contains: [long, at most 2 characters] } } } }]")),
      IsEmpty());
}

TEST_F(WorkflowTests, LeavesSetStepsOutOfACaseWithOneInput) {
  const Json report = run(examples.at(2),
                          "cases: [{ name: a, input: { lines: [a, b] }, nodes: { claims: { output: 1 } }, "
                          "expect: { outputs: { claims: [1, 1] }, attempts: { claims: 2 } } }]");
  EXPECT_THAT(failures(report), IsEmpty());
  EXPECT_EQ(report["cases"].at(0)["run"]["nodes"].elements().size(), 1);
}

TEST_F(WorkflowTests, GivesOneFindingForOneMistake) {
  const std::string start = "assets: { policy: { a: b } }\ncases:\n- name: a\n  ";
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "needs `cases`"},
      {"cases: []", "1 to 1000 cases"},
      {"cases: [{ name: a }, { name: b }]", "needs the asset `policy`"},
      {"assets: { policy: text }\ncases: [{ name: a }]", "keys with texts"},
      {"assets: { policy: { a: [b] } }\ncases: [{ name: a }]", "must be a text"},
      {start + "expects: {}", "did you mean `expect`"},
      {start + "\n- name: a", "an earlier case"},
      {start + "\n-", "a case with a `name`"},
      {start + "input: {}\n  items: [{}]", "not both"},
      {start + "items: []", "at least one input"},
      {start + "items: [{}, { custom_id: 1, input: {} }]", "is taken"},
      {start + "nodes: { srot: { output: a } }", "did you mean `sort`"},
      {start + "nodes: { sort: delivery }", "a script, such as"},
      {start + "nodes: { sort: { ouput: a } }", "did you mean `output`"},
      {start + "nodes: { sort: { output: a, error: b } }", "not both"},
      {start + "nodes: { sort: { attempts: [] } }", "a list, such as"},
      {start + "nodes: { sort: { elements: [{ output: a }] } }", "not known here"},
      {start + "nodes: { sort: { error: tool_refused } }", "no call of `sort`"},
      {start + "expect: { status: success }", "succeeded"},
      {start + "expect: { skipped: { sort: guard_fals } }", "did you mean `guard_false`"},
      {start + "expect: { succeeded: [sort], failed: [sort] }", "also listed"},
      {start + "expect: { prompts: { sort: { contain: a } } }", "did you mean `contains`"},
  };
  for (const auto& [tests, cause] : mistakes) {
    const Result<Json> report = attempt(examples.at(0), tests);
    ASSERT_FALSE(report) << tests;
    EXPECT_EQ(report.error().code, "invalid_tests");
    EXPECT_THAT(report.error().message, HasSubstr(cause));
    EXPECT_EQ(report.error().details["diagnostics"].elements().size(), 1) << report.error().details.dump();
  }
  EXPECT_THAT(
      attempt(examples.at(2), "cases: [{ name: a, nodes: { summary: { output: a } } }]").error().message,
      HasSubstr("is a set step"));
  EXPECT_EQ(attempt("name: [", "").error().code, "invalid_workflow");
}

TEST_F(WorkflowTests, RefusesAFileWhoseCallsAreTooLarge) {
  std::string lines = "a";
  for (int line = 0; line < 199; ++line) lines += ",a";
  const Result<Json> report = attempt(
      "name: big\nnodes: { a: { for_each: { in: input.lines, max: 200 }, target: { product: otium-small },"
      " body: { messages: [{ role: user, content: '${each.value}${input.text}' }] } } }",
      "cases: [{ name: a, nodes: { a: { output: b } }, input: { lines: [" + lines +
          "], text: " + std::string(400'000, 'x') + " } }]");
  ASSERT_FALSE(report);
  EXPECT_EQ(report.error().code, "tests_too_large");
}

TEST_F(WorkflowTests, RefusesAFileWithTooManyStepsBeforeItRuns) {
  std::string document = "name: wide\nnodes:\n";
  for (int step = 0; step < 200; ++step) {
    document += "  s" + std::to_string(step) + ": { external: { request: 1, timeout: 1h } }\n";
  }
  std::string items = "{}";
  for (int item = 0; item < 500; ++item) items += ",{}";
  EXPECT_EQ(attempt(document, "cases: [{ name: a, items: [" + items + "] }]").error().code,
            "tests_too_large");
}

TEST_F(WorkflowTests, NamesTheTestedWorkflow) {
  EXPECT_EQ(tested_workflow("workflow: ../a.yaml\ncases: []"), "../a.yaml");
  EXPECT_EQ(tested_workflow("cases: []"), "");
  EXPECT_THAT(tested_workflow("workflow: a.yaml\ncases:\n\t- x").error().message, HasSubstr("Line 3"));
}

}  // namespace
}  // namespace otium::testing
