// A published workflow keeps running, however strict the compiler has become since.

#include <filesystem>
#include <fstream>
#include <string>

#include <gmock/gmock.h>

#include "compiler/compiler.h"
#include "plan/logic.h"

namespace otium::compiler {
namespace {

// Journals refer to a step by its position, so the order of the steps must hold as well as their content.
void expect_plan_as_recorded(const Json& recorded) {
  const std::string document(recorded["document"].text());
  SCOPED_TRACE(document.substr(0, 2000));
  const Compilation loaded = load_published(document);
  ASSERT_TRUE(loaded.plan) << format_finding(loaded.findings.at(0), "published", document);
  EXPECT_EQ(loaded.plan->digest, recorded["digest"].text());

  const Json steps = report(loaded, plan::example_catalog(), true)["plan"]["nodes"];
  ASSERT_EQ(steps.elements().size(), recorded["steps"].elements().size());
  for (std::size_t position = 0; position < steps.elements().size(); ++position) {
    for (const auto& [field, value] : recorded["steps"].at(position).members()) {
      EXPECT_EQ(steps.at(position)[field].dump(), value.dump()) << field << " of step " << position;
    }
  }
}

TEST(Published, EveryWorkflowThatAReleaseAcceptedGivesTheSamePlan) {
  int workflows = 0;
  for (const auto& release : std::filesystem::directory_iterator("tests/releases")) {
    std::ifstream corpus(release.path() / "workflows.jsonl");
    for (std::string line; std::getline(corpus, line); ++workflows) {
      expect_plan_as_recorded(parse_json(line).value());
    }
  }
  EXPECT_GT(workflows, 30);
}

TEST(Published, LoadsWithMistakesThatStopANewDocument) {
  constexpr std::string_view document = R"(name: lax
description: once
description: twice
input: { schema: { type: object, properties: { text: { type: string }, tags: { type: array } } } }
assets: { rules: { key: tag } }
nodes:
  ask:
    when: input.text == 1
    for_each: { in: input.text, max: 2 }
    tool: { endpoint: shop, name: stock }
    estimate: { p50: 2s, p95: 1s }
    output: { validators: [{ type: one_of, values: [] }] }
  then:
    when: nodes.ask.output.missing
    external: { request: ["${input.unlisted}", "${input.text.part}", "${assets.rules[input.tags]}"] }
)";
  const Compilation as_new = compile(document, nullptr);
  EXPECT_FALSE(as_new.plan);
  EXPECT_EQ(as_new.findings.size(), 9);

  const Compilation as_published = load_published(document);
  ASSERT_TRUE(as_published.plan);
  EXPECT_FALSE(has_errors(as_published.findings));
  const plan::Step& then = as_published.plan->steps.at(1);
  EXPECT_THAT(then.upstream, testing::ElementsAre(0));
  EXPECT_THAT(then.assets, testing::ElementsAre("rules"));
  EXPECT_EQ(then.logic->when.value().path.root, expr::Root::step_output);
  for (const expr::Template& part : then.logic->request.parts) {
    EXPECT_NE(part.text.bindings.at(0).path.root, expr::Root::unbound);
  }
}

TEST(Published, HasNoPlanWhereNoneCanBeMade) {
  for (const char* document : {"name: a\nnodes: {", "name: a\nnodes: { a: { after: [a], external: {} } }",
                               "name: a\nnodes: { a: { external: { request: '${nodes.b.output}' } } }",
                               "name: a\nnodes: { a: { external: {}, from_a_later_version: 1 } }"}) {
    const Compilation loaded = load_published(document);
    EXPECT_FALSE(loaded.plan) << document;
    EXPECT_TRUE(has_errors(loaded.findings)) << document;
  }
}

}  // namespace
}  // namespace otium::compiler
