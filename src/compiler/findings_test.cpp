#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <re2/re2.h>

#include "base/files.h"
#include "compiler/compiler.h"

namespace otium::compiler {
namespace {

namespace fs = std::filesystem;

// NOLINTBEGIN(bugprone-throwing-static-initialization): only an allocation can fail
const fs::path golden_folder = "src/compiler/testdata/findings";
// NOLINTEND(bugprone-throwing-static-initialization)

Findings findings_of(std::string_view document) {
  const plan::Catalog catalog = plan::example_catalog();
  return compile(document, &catalog).findings;
}

std::string as_printed(std::string_view document) {
  std::string printed;
  for (const Finding& finding : findings_of(document))
    printed += format_finding(finding, "flow.yaml", document);
  return printed;
}

std::string repeated(std::string_view pattern, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i, i + 1);
  return text;
}

// By "CODE" or "CODE.variant": the files, and the documents that are too large or too odd to keep as one.
std::map<std::string, std::string> golden_documents() {
  std::map<std::string, std::string> documents{
      {"not_utf8", "name: latin\ndescription: Caf\xE9\n"},
      {"not_utf8.utf16", std::string("\xFF\xFEn\0a\0m\0e\0", 10)},
      {"syntax.tab", "name: tabs\nnodes:\n\task: { external: {} }\n"},
      {"syntax.no-break-space", "name:\u00A0pasted\nnodes: {}\n"},
      {"unknown_key.no-break-space", "name: pasted\ninput:\n\u00A0\u00A0schema: {}\n"},
      {"bad_value.empty", "# Nothing yet.\n"},
      {"too_large", "name: large\n" + repeated("# {:>100}\n", 11'000)},
      {"too_deep", "name: deep\nnodes: " + std::string(65, '[') + std::string(65, ']')},
      {"too_many_aliases", "a0: &a0 [x]\n" + repeated("a{1}: &a{1} [*a{0}, *a{0}, *a{0}, *a{0}]\n", 30)},
      {"too_many_steps", "name: long\nnodes:\n" + repeated("  s{}: {{ external: {{}} }}\n", 257)},
  };
  for (const fs::path& file : fs::directory_iterator(golden_folder)) {
    if (file.extension() == ".yaml") documents.emplace(file.stem(), read_whole_file(file).value());
  }
  return documents;
}

std::string code_of(const std::string& golden_name) { return golden_name.substr(0, golden_name.find('.')); }

// OTIUM_UPDATE_GOLDEN=1 writes the files instead.
TEST(Findings, ReadAsTheirGoldenFilesDo) {
  for (const auto& [name, document] : golden_documents()) {
    SCOPED_TRACE(name);
    const fs::path golden = golden_folder / (name + ".txt");
    if (std::getenv("OTIUM_UPDATE_GOLDEN")) std::ofstream(golden) << as_printed(document);
    EXPECT_EQ(as_printed(document), read_whole_file(golden).value_or("no golden file"));
    const Compilation compilation = compile(document, nullptr);
    EXPECT_EQ(compilation.plan == nullptr, has_errors(compilation.findings));
    EXPECT_THAT(findings_of(document),
                testing::AllOf(testing::Not(testing::IsEmpty()),
                               testing::Each(testing::Field(&Finding::code, code_of(name)))));
  }
}

TEST(Findings, StandWhereTheyDoInAFileSavedOnWindows) {
  for (const fs::path& file : fs::directory_iterator(golden_folder)) {
    if (file.extension() != ".yaml") continue;
    const std::string document = read_whole_file(file).value();
    std::string from_windows = "\uFEFF" + document;
    re2::RE2::GlobalReplace(&from_windows, "\n", "\r\n");
    EXPECT_EQ(as_printed(from_windows), as_printed(document)) << file;
  }
}

TEST(Findings, NameTheirStepAndPath) {
  const Findings findings = findings_of(R"(name: a
nodes:
  ask:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${nodes.b.output}" }] })");
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(
      findings[0].to_json().dump(),
      R"({"severity":"error","code":"unknown_node","message":"there is no step 'b'; add it under 'nodes'",)"
      R"("node":"ask","path":"nodes.ask.body.messages[0].content","line":5,"column":56})");
}

TEST(Findings, AppearOnceForAMistakeThatAliasesRepeat) {
  EXPECT_EQ(findings_of("name: a\nnodes:\n  a: &step { external: { timeout: soon } }\n  b: *step").size(), 1);
}

TEST(Findings, StopAtAThousand) {
  const Findings findings = findings_of("name: a\nnodes:\n  a:\n    external:\n      request:\n" +
                                        repeated("      - ${{x{}}}\n", 5000));
  ASSERT_EQ(findings.size(), 1001);
  EXPECT_EQ(findings.back().code, "too_many_findings");
  EXPECT_EQ(findings.back().message, "only the first 1000 findings are shown; fix them and check again");
}

TEST(Findings, KeepTheCaretInViewOnALongLine) {
  const std::string line = "nodes: { a: { external: { request: '" + repeated("é", 500) + "${x}' } } }";
  EXPECT_THAT(
      as_printed("name: a\n" + line),
      testing::EndsWith(" 2 | …" + repeated("é", 98) + "${x}' } } }\n   | " + std::string(101, ' ') + "^\n"));
}

}  // namespace
}  // namespace otium::compiler
