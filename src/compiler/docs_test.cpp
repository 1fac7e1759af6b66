// Keeps the language's docs and the schema for editors true.

#include <filesystem>
#include <set>

#include <gmock/gmock.h>
#include <re2/re2.h>

#include "base/files.h"
#include "base/yaml.h"
#include "compiler/compiler.h"
#include "compiler/keys.h"
#include "schema/schema.h"

namespace otium::compiler {
namespace {

using Texts = std::set<std::string>;

std::string file_text(const std::string& path) { return read_whole_file(path).value(); }

// What the first group captures, at every match.
Texts captures(const std::string& text, const re2::RE2& pattern) {
  Texts found;
  re2::StringPiece rest(text);
  for (std::string one; re2::RE2::FindAndConsume(&rest, pattern, &one);) found.insert(one);
  return found;
}

Texts captures_in_folder(const std::string& folder, std::string_view ending, const re2::RE2& pattern) {
  Texts found;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.path().string().ends_with(ending)) found.merge(captures(file_text(file.path()), pattern));
  }
  return found;
}

Texts documented_workflows() {
  Texts documents = captures(file_text("docs/workflows.md"), "(?s)```yaml\n(.*?)```");
  documents.merge(captures_in_folder("examples", ".yaml", "(?s)(.*\nnodes:.*)"));
  return documents;
}

Json editor_schema() { return parse_json(file_text("docs/workflow.schema.json")).value(); }

schema::Violations editor_complaints(const std::string& document) {
  return schema::Schema::compile(editor_schema())
      .value()
      .validate(yaml::parse(document).root.value().to_json());
}

TEST(Docs, HaveALineAndAGoldenFileForEachFindingCode) {
  Texts golden = captures_in_folder("src/compiler/testdata", ".txt", R"((?:error|warn)\[(\w+)\]: )");
  golden.insert("too_many_findings");  // Findings.StopAtAThousand
  const Texts reported =
      captures_in_folder("src/compiler", ".cpp", R"re((?:error|error_if_new|warn)\([^;"]*"(\w+)",)re");
  EXPECT_GT(reported.size(), 15);
  EXPECT_THAT(reported, testing::IsSubsetOf(golden));
  EXPECT_EQ(captures(file_text("docs/findings.md"), R"(\n\| `(\w+)`)"), golden);
}

TEST(Docs, ShowOnlyWorkflowsThatCompileCleanlyAndFitTheEditorSchema) {
  const plan::Catalog catalog = plan::example_catalog();
  EXPECT_GT(documented_workflows().size(), 5);
  for (const std::string& document : documented_workflows()) {
    for (const Finding& finding : compile(document, &catalog).findings) {
      ADD_FAILURE() << format_finding(finding, "", document);
    }
    for (const schema::Violation& complaint : editor_complaints(document)) {
      ADD_FAILURE() << complaint.pointer << ": expected " << complaint.expected << " in\n" << document;
    }
  }
}

TEST(EditorSchema, HasExactlyTheCompilersKeysAndWords) {
  const Json root = editor_schema();
  const Json& parts = root["$defs"];
  const auto expect_words = [](const Json& part, keys::List wanted) {
    std::vector<std::string_view> words;
    for (const auto& [key, value] : part["properties"].members()) words.push_back(key);
    for (const Json& word : part["enum"].elements()) words.push_back(word.text());
    EXPECT_THAT(words, testing::ElementsAreArray(wanted.begin(), wanted.end()));
  };
  expect_words(root, keys::workflow);
  for (const auto& [name, wanted] :
       std::vector<std::pair<std::string, keys::List>>{{"input", keys::input},
                                                       {"asset", keys::asset},
                                                       {"tools", keys::tools},
                                                       {"step", keys::step},
                                                       {"target", keys::target},
                                                       {"shortcut", keys::shortcut},
                                                       {"tool", keys::tool},
                                                       {"external", keys::external},
                                                       {"for_each", keys::for_each},
                                                       {"split", keys::split},
                                                       {"reduce", keys::reduce},
                                                       {"result", keys::result},
                                                       {"estimate", keys::estimate},
                                                       {"message", keys::message},
                                                       {"section", keys::section},
                                                       {"output", keys::output},
                                                       {"on_invalid", keys::on_invalid},
                                                       {"fallback", keys::fallback},
                                                       {"json_schema_validator", keys::schema_validator},
                                                       {"regex_validator", keys::regex_validator},
                                                       {"one_of_validator", keys::one_of_validator},
                                                       {"length_validator", keys::length_validator},
                                                       {"expr_validator", keys::expr_validator},
                                                       {"role", keys::roles}}) {
    expect_words(parts[name], wanted);
  }
  expect_words(parts["step"]["properties"]["scope"], keys::scopes);
  expect_words(parts["step"]["properties"]["reuse"], keys::reuse);
  expect_words(parts["asset"]["properties"]["on_missing"], keys::skip_or_fail);
  expect_words(parts["external"]["properties"]["on_timeout"], keys::skip_or_fail);
  EXPECT_EQ(parts["output"]["properties"]["validators"]["items"]["oneOf"].elements().size(),
            keys::validator_types.size());
}

TEST(EditorSchema, ComplainsOfKeysAndValuesAndLeavesPathsToTheCompiler) {
  const std::string folder = "src/compiler/testdata/findings/";
  for (const char* code : {"unknown_key", "missing_key", "bad_value", "bad_step"}) {
    EXPECT_FALSE(editor_complaints(file_text(folder + code + ".yaml")).empty()) << code;
  }
  for (const char* code : {"unknown_field", "bad_scope", "type_mismatch", "cycle", "asset_after_item_data"}) {
    EXPECT_TRUE(editor_complaints(file_text(folder + code + ".yaml")).empty()) << code;
  }
}

}  // namespace
}  // namespace otium::compiler
