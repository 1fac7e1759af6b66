#include "base/yaml.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace otium::yaml {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string place(Position at) { return std::to_string(at.line) + ":" + std::to_string(at.column); }

// The document as JSON, or its first problem.
std::string read(std::string_view source, const Limits& limits = {}) {
  const Document document = parse(source, limits);
  if (document.problems.empty()) return document.root->to_json().dump();
  const Problem& problem = document.problems[0];
  return place(problem.position) + " " + problem.code + ": " + problem.message;
}

// Where the `@` in the value of `a` stands.
std::string caret(std::string_view source) {
  const Node scalar = *parse(source).root->find("a");
  return place(locate(source, scalar, scalar.text.find('@')));
}

TEST(Yaml, FollowsTheCoreSchemaAndKeepsDigits) {
  EXPECT_EQ(read("[no, on, ~, Null, True, '1', !!str 2, 1_000, 12:30, .inf, 2026-01-01, -, e3]"),
            R"(["no","on",null,null,true,"1","2","1_000","12:30",".inf","2026-01-01","-","e3"])");
  EXPECT_EQ(read("[0.70, 12345678901234567890123, +1, 007, -.5, 1., 1.e3, 0x1F, 0o17, 1E-3, -0]"),
            "[0.70,12345678901234567890123,1,7,-0.5,1,1e3,31,15,1E-3,-0]");
  EXPECT_EQ(read(""), "null");
  EXPECT_EQ(read("# only a comment\n"), "null");
}

TEST(Yaml, KeepsSpellingStyleAndPosition) {
  const Node root = *parse("é: [1.10, 'x']\nb: |\n  text\n").root;
  EXPECT_EQ(root.nearest("/é/0").text, "1.10");
  EXPECT_EQ(place(root.nearest("/é/1").position), "1:11");
  EXPECT_EQ(root.nearest("/é/1/absent").style, Style::single_quoted);
  EXPECT_EQ(place(root.find_entry("b")->key.position), "2:1");
  EXPECT_EQ(root.find("b")->style, Style::literal);
}

TEST(Yaml, ReadsAFileSavedOnWindowsLikeAnyOther) {
  const std::string_view source = "\xEF\xBB\xBFx: 1\r\nb: |\r\n  one\r\n  two\r\n";
  EXPECT_EQ(read(source), R"({"x":1,"b":"one\ntwo\n"})");
  EXPECT_EQ(place(parse(source).root->find("x")->position), "1:4");
  EXPECT_EQ(place(parse(source).root->find("b")->position), "2:4");
  EXPECT_EQ(read("\xEF\xBB\xBF{\"a\":\r\n1}"), R"({"a":1})");
}

TEST(Yaml, EndsLinesOnlyWhereEditorsDo) {
  const std::string_view source = "a: |\n  x\u2028y\xC2\x85z\nb: 1\n";
  EXPECT_EQ(read(source), R"({"a":"x\u2028y\u0085z\n","b":1})");
  EXPECT_EQ(place(parse(source).root->find("b")->position), "3:4");
}

TEST(Yaml, ReadsJsonAsJson) {
  const std::string_view source = "{\n\t\"a\"\n\t: \"\\ud83d\\ude00\\/@\", \"b\": [1.50, \"2\", null]}";
  EXPECT_EQ(read(source), R"({"a":"😀/@","b":[1.50,"2",null]})");
  EXPECT_EQ(caret(source), "3:19");
  EXPECT_THAT(read(R"({"a": 1, "a": 2})"), StartsWith("1:10 duplicate_key"));
}

TEST(Yaml, ReportsEachRepeatedKeyOnceAndReadsOn) {
  const Document document = parse("a: &m {x: 1, x: 2}\nb: *m\na: 3\n");
  ASSERT_EQ(document.problems.size(), 2);
  EXPECT_EQ(place(document.problems[0].position), "1:14");
  EXPECT_THAT(document.problems[1].message, HasSubstr("line 1"));
  EXPECT_EQ(document.root->to_json().dump(), R"({"a":{"x":1},"b":{"x":1}})");
}

TEST(Yaml, ExpandsAliasesAndMerges) {
  EXPECT_EQ(read("- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {<<: [*a, *b], x: 3}\n- {'<<': 1}"),
            R"([{"x":1,"y":1},{"y":2,"z":2},{"y":1,"z":2,"x":3},{"<<":1}])");
  EXPECT_THAT(read("a: &a [*a]"), HasSubstr("inside the value"));
  EXPECT_THAT(read("a: {<<: 1}"), HasSubstr("takes a mapping"));
}

TEST(Yaml, RefusesWhatIsPastALimit) {
  std::string bomb = "k0: &k0 [x, x]\n";
  for (int level = 1; level < 40; ++level) {
    bomb += fmt::format("k{0}: &k{0} [*k{1}, *k{1}]\n", level, level - 1);
  }
  EXPECT_THAT(read(bomb), HasSubstr("too_many_aliases"));
  EXPECT_THAT(read("[&a abcdef, *a, *a]", {.max_alias_bytes = 10}), StartsWith("1:17 too_many_aliases"));
  EXPECT_THAT(read(std::string(500'000, '[')), StartsWith("1:65 too_deep"));
  EXPECT_THAT(read(std::string(64, '[') + std::string(64, ']')), StartsWith("[[["));
  EXPECT_THAT(read("[&a [[1]], [*a]]", {.max_depth = 3}), StartsWith("1:13 too_deep"));
  EXPECT_THAT(read(std::string((1 << 20) + 1, ' ')), HasSubstr("limit of 1 MiB"));
  EXPECT_THAT(read("[1, 2, 3]", {.max_nodes = 3}), StartsWith("1:8 too_large"));
}

TEST(Yaml, NamesTheCauseOfCommonMistakes) {
  const std::vector<std::array<std::string_view, 3>> mistakes{
      {"a:\n\tb: 1", "2:1", "indent with spaces"},
      {"a:\n  b: 1\n\tc: 2", "3:1", "indent with spaces"},
      {"a: { b: ${input.x} }", "1:9", "needs quotes"},
      {"a: [Hi ${input.x}]", "1:8", "needs quotes"},
      {"a: caf\xE9\n", "1:7", "UTF-8"},
      {std::string_view("\xFF\xFEx\0", 4), "1:1", "UTF-8"},
      {std::string_view("a\0:\0", 4), "1:2", "UTF-8"},
      {"a: 1\n---\nb: 2", "3:1", "second document"},
      {"a: \"open\nb: 2\n", "1:4", "never closed"},
      {"a: [1, 2\n", "1:4", "closing `]`"},
      {"a: !has(input.x)", "1:4", "quotes"},
      {"a: ! has(input.x)", "1:4", "quotes"},
      {"a: Note: this", "1:8", "quotes"},
      {"a: {{name}}", "1:5", "quotes"},
      {"a: *bold", "1:4", "quotes"},
      {R"(a: "\d+")", "1:5", "backslash"},
      {"é: x\x01", "1:5", "control character"},
      {"%YAML 1.1\n%TAG ! x\n---\n", "2:1", "%TAG"},
  };
  for (const auto& [source, where, cause] : mistakes) {
    EXPECT_THAT(read(source), testing::AllOf(StartsWith(std::string(where) + " "), HasSubstr(cause)))
        << source;
  }
  EXPECT_EQ(read("---\na: 1\n---\n"), R"({"a":1})");
}

TEST(Yaml, PlacesACaretInsideAnyScalar) {
  EXPECT_EQ(caret("a: é b@"), "1:7");
  EXPECT_EQ(caret("a: one\n  two @"), "2:7");
  EXPECT_EQ(caret("a: 'it''s @'"), "1:11");
  EXPECT_EQ(caret(R"(a: "\n\"\u00e9\x20@")"), "1:19");
  EXPECT_EQ(caret("a: \"one\\\n   @\""), "2:4");
  EXPECT_EQ(caret("a: | # @\r\n  \"one\r\n\r\n    two @\r\n"), "4:9");
  EXPECT_EQ(caret("a: &x >-\n  one\n  @"), "3:3");
  EXPECT_EQ(caret("b: &x 'x @'\na: *x"), "1:10");
}

}  // namespace
}  // namespace otium::yaml
